#pragma once

#include "eager/variable.h"
#include "graph/network.h"

namespace sampan::eager {

/// A model from a file, run op by op on weights that the caller owns, so that gradients reach them.
class Replay {
 public:
  /// Throws UnsupportedError for control flow, and for inputs with offsets.
  explicit Replay(Network network);

  struct Weight {
    std::string name;
    /// A copy.
    Tensor elements;
    /// False for integers, and for a batch norm's running statistics.
    bool is_trainable = true;
  };

  const std::vector<Port>& inputs() const { return network_.inputs; }
  std::vector<Weight> weights() const;
  /// `weights` are in the order of `weights()`. While the thread has a trace, the ops are added to it.
  std::vector<Var> run(Settings& settings, const std::vector<Var>& inputs,
                       const std::vector<Var>& weights) const;

 private:
  Network network_;
  /// For each value, the index of the last node that reads it; past the last node for a result.
  std::vector<size_t> last_reader_;
};

}  // namespace sampan::eager
