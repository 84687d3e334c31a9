// Runs a graph op by op, and back again, so that its values and their gradients can be looked at.
//
// If r is noise of unit variance on the outputs, and g is the gradient of r . outputs at some value, then a
// small error e in that value moves the outputs by a length whose square is the mean of (g . e)^2. So one run
// backwards tells how much every layer matters, where trying each in turn would take a run for each.
#pragma once

#include <random>

#include "optimize/immediate.h"

namespace sampan::optimize {

/// A value by which errors are judged: a result, or what goes into an op with no gradient, such as an arg max
/// or the suppression of boxes, whose own results jump.
struct Judged {
  int id = -1;
  /// Probabilities are compared by their square roots, so that the unlikely classes count too.
  bool is_probability = false;
  /// The sum of its squares, for one sample on average.
  double energy = 0;

  /// The numbers that are compared.
  Value compared(Value value) const;
};

class Tracer {
 public:
  /// One node on the way back. Of its float inputs, only the watched ones are sure to have elements.
  struct Back {
    int node = -1;
    Values inputs;
    /// Absent for an input that depends on no watched value.
    Values input_gradients;
    Value output_gradient;
  };

  Tracer(const Graph& graph, const std::vector<int>& watched, Context& context);

  std::vector<Judged>& judged() { return judged_; }

  /// Shows each value once it is computed, and each node once its outputs have been shown.
  void forward(const std::vector<Tensor>& arguments, FunctionRef<void(int id, Value value)> see_value,
               FunctionRef<void(int node, const Values& inputs, const Values& outputs)> see_node);
  /// Gradients are scaled so that the mean of (g . e)^2 is the square of the judged values' relative error.
  void backward(const std::vector<Tensor>& arguments, FunctionRef<void(const Back&)> see);

 private:
  bool passes_gradients(const Node& node) const;
  unsigned wanted_by(const Node& node) const;
  Values enter(Immediate& builder, const std::vector<int>& ids) const;
  void run(const std::vector<Tensor>& arguments, bool keep,
           FunctionRef<void(int node, const Values& inputs, const Values& outputs)> see);
  Tensor seed(const Judged& judged);
  void step_back(int node, std::vector<Tensor>& gradients, FunctionRef<void(const Back&)> see);

  const Graph& graph_;
  Context& context_;
  std::vector<Judged> judged_;
  /// For each value: whether it needs a gradient, and whether the way back needs its elements.
  std::vector<bool> is_active_, is_kept_;
  std::vector<int> last_reader_;
  Types values_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): one model always gives one file.
};

}  // namespace sampan::optimize
