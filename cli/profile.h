// Where a model's time goes.
#pragma once

#include <unordered_map>

#include "runtime/engine.h"

namespace sampan::cli {

/// The value that `share` of the samples do not exceed, interpolated. There must be at least one.
double percentile(std::vector<double> samples, double share);

/// Each node's time over several runs of a model, which must outlive it.
class Profile {
 public:
  /// Runs the model once more.
  void add_run(const Model& model, const std::vector<Input>& inputs);

  /// A table of the nodes in the order in which they ran, and one of the totals for each op.
  void print_tables(double peak_gflops) const;
  /// An array with an object for each node.
  std::string json(double peak_gflops) const;
  /// The last run in Chrome's trace format, which Perfetto opens.
  std::string trace() const;

 private:
  struct Entry {
    const Node* node = nullptr;
    std::string attributes, output;
    /// For each run. A node in a loop has the sum over its rounds.
    std::vector<double> seconds{};
    /// In the last run.
    double flops = 0;
    /// The time of a node that holds blocks is that of their nodes, so totals leave it out.
    bool holds_blocks = false;
  };
  struct Event {
    size_t entry;
    double start, seconds;
  };

  std::vector<Entry> entries_;
  std::unordered_map<const Node*, size_t> index_;
  std::vector<Event> events_;
  size_t runs_ = 0;
};

}  // namespace sampan::cli
