// Turns a graph into a plan. It launches nothing before it must: a view stays a view until a kernel needs its
// texels, and a layer waits for the elementwise ops that may join it as steps.
#pragma once

#include <tuple>
#include <variant>

#include "opencl/dtypes.h"
#include "opencl/plan.h"
#include "opencl/view.h"

namespace sampan::backend::opencl {

/// A tensor on the device: a view of some storage.
struct Value {
  Storage* storage = nullptr;
  /// The length of the rows that the texels were laid out for.
  int64_t channels = 1;
  View view{};

  const Ints& sizes() const { return view.sizes; }
  Value as(View other) const { return {storage, channels, std::move(other)}; }
};

/// As in kernels/steps.cl.
struct Step {
  cl_int function = 0, operand = 0;
  float a = 0, b = 0;
};

/// As in kernels/tile.cl.
struct Block {
  float bias[8] = {};
  cl_int first_slice = 0;
};

/// Texels, and the spread by which they broadcast; see kernels/steps.cl.
struct Operand {
  Storage* storage = nullptr;
  Ints spread{0, 0, 0, 0};
};

/// A launch that can still take steps. Its kernel gets the result, `arguments`, any blocks, and the steps.
struct Pending {
  /// Each kernel has two parameters for operands, and the steps have to fit in constant memory.
  static constexpr size_t most_operands = 2, most_steps = 64;

  std::string_view kernel;
  Work work;
  Ints sizes;
  Arguments arguments;
  std::vector<Block> blocks{};
  std::vector<Step> steps{};
  std::vector<Operand> operands{};

  /// Appends one of `float_functions`. If that takes two operands, y is the number `a` or `operand`.
  void then(std::string_view op, float a = 0, float b = 0);
  void then(std::string_view op, Operand operand);
};

inline Work line_of(int64_t items) { return {Work::line, {static_cast<size_t>(items), 1}}; }
/// The sizes or the strides of a view as the kernels' `offset_of` takes them: an int8, innermost first.
Ints walk_of(const Ints& numbers);

class Planner {
 public:
  Planner(Workshop& workshop, const Graph& graph);
  /// Once every node has set its outputs.
  std::unique_ptr<Plan> finish();

  const Graph& graph() const { return graph_; }
  Plan& plan() { return *plan_; }
  const Context& context() const { return workshop_.context; }

  /// A tensor of the graph, in any form, or laid out as texels.
  Value value(int id);
  Value texels(int id) { return texels(value(id)); }
  void set(int id, std::variant<Value, Pending> made);
  /// The launch that will make a tensor, if nothing but the caller needs that; else null. It may be moved
  /// from.
  Pending* pending(int id);

  /// Dense, in the form that the name says.
  Value texels(const Value& x);
  Value longs(const Value& x);
  /// Floats as plain ones, for 0 bits, or as saturated integers.
  Value unpacked(const Value& x, int bits);
  Value reshaped(const Value& x, const Ints& sizes);
  Value launch(Pending pending);
  /// `x` for a kernel whose result has `sizes`. The last `kept` axes do not count as rows: 1, or 2 for
  /// matrices.
  Operand operand(const Value& x, const Ints& sizes, size_t kept = 1);
  /// Launches one of `integer_functions` on views that have the same sizes.
  void integers(std::string_view op, const Value& out, const Value& x, const Value& y, int bits = 64);

  /// Room for a result.
  Value fresh(const Ints& sizes, Storage::Form form = Storage::texels);
  /// Texels that `pack` makes of a constant. For a weight, it is called once for each `layout`.
  Storage* packed(const Tensor& tensor, const std::string& layout,
                  const std::function<std::vector<float>()>& pack);
  /// A constant buffer.
  template <class T>
  Storage* table(const std::vector<T>& items) {
    return table(items.data(), items.size() * sizeof(T));
  }

 private:
  Storage* table(const void* data, size_t bytes);
  std::shared_ptr<Memory> shared(const Tensor& tensor, const std::string& layout,
                                 const std::function<Memory()>& make);
  Value constant(const Tensor& tensor);

  Workshop& workshop_;
  const Graph& graph_;
  std::unique_ptr<Plan> plan_;
  std::vector<std::variant<Value, Pending>> made_;
  /// The texels that were made of each view.
  std::map<std::tuple<const Storage*, int64_t, int64_t, Ints, Ints>, Value> copies_;
  /// Stands for an operand that is not in use.
  Storage* nothing_;
};

}  // namespace sampan::backend::opencl
