// An operator is a plain struct of attributes with these members:
//
//   static constexpr const char* name
//   Types infer(Inputs in) const           Checks the inputs and gives the outputs' types. It runs at load,
//                                          when sizes may be dynamic, and again once they are known. A size
//                                          that is still dynamic then depends on the data: `run` allocates.
// and one or more of
//   void run(const Call& call) const       The CPU kernel.
//   Tensor view(Inputs in) const           The only output as a strided view of `in[0].value`. It reads no
//                                          element of that, whose data may be null.
//   Values expand(const Values& in) const  The same thing in other ops: the reference, and the fallback.
//
// and optionally
//   static constexpr bool is_random = true The op is never computed ahead of a run.
//   static constexpr bool takes_strides = true   `run` accepts inputs that are not dense.
//   double flops(Inputs in, const Types& out) const
//   std::string describe() const           The attributes, for people.
//   Values gradient(const Backward& b) const   See ops/gradients/backward.h. Without it, an op's expansion is
//   Kept keeps(const Backward& b) const        differentiated. Without `keeps`, only sizes are remembered.
//
// Something that is only ever its expansion needs no struct: it is a function from Values to Values.
//
// The top of this folder holds what ops are made with, and the folders below hold the ops.
// docs/adding-an-op.md says which is where, and walks through one.
#pragma once

#include "core/trimmed.h"
#include "ops/call.h"

namespace sampan {

class Builder;
struct Backward;

/// The float tensors whose elements a gradient reads. Bit i stands for input i, or for output i.
struct Kept {
  unsigned inputs = 0, outputs = 0;
};

/// The types of an op's inputs. One that was left out, or is past the end, is not `present`.
class Inputs {
 public:
  explicit Inputs(std::span<const Type* const> types) : types_(types) {}
  int size() const { return static_cast<int>(types_.size()); }
  bool has(int index) const { return index < size() && types_[index]->present; }
  /// No more than the first `count`.
  Inputs first(int count) const { return Inputs(types_.first(count < size() ? count : size())); }
  /// Throws if the input is absent.
  const Type& operator[](int index) const {
    require(has(index), "input {} is missing", index);
    return *types_[index];
  }

 private:
  std::span<const Type* const> types_;
};

/// A tensor in the making: a handle into a builder. The default is an absent optional input.
struct Value {
  Builder* builder = nullptr;
  int id = -1;

  explicit operator bool() const { return id >= 0; }
  /// Throws if the value is absent. The reference lasts as long as the builder.
  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return type().rank(); }
};

using Values = std::vector<Value>;

/// Any operator, held by shared reference.
class Op {
 public:
  template <class T>
  requires requires { T::name; }
  Op(T op) : table_(&table_of<T>), self_(new T(std::move(op)), destroy<T>) {}

  /// The operator if it is a `T`, else null.
  template <class T>
  const T* as() const {
    // No graph holds an op that the build lacks, and whatever depends on finding one goes with it.
    if constexpr (!trimmed::keeps(T::name)) return nullptr;
    return table_ == &table_of<T> ? static_cast<const T*>(self_.get()) : nullptr;
  }

  const char* name() const { return table_->name; }
  bool is_random() const { return table_->is_random; }
  bool takes_strides() const { return table_->takes_strides; }
  bool can_run() const { return table_->run != nullptr; }
  bool can_view() const { return table_->view != nullptr; }
  bool can_expand() const { return table_->expand != nullptr; }

  bool has_gradient() const { return table_->gradient != nullptr; }

  Types infer(Inputs in) const { return table_->infer(self_.get(), in); }
  void run(const Call& call) const { table_->run(self_.get(), call); }
  Tensor view(Inputs in) const { return table_->view(self_.get(), in); }
  Values expand(const Values& in) const { return table_->expand(self_.get(), in); }
  double flops(Inputs in, const Types& out) const {
    return table_->flops ? table_->flops(self_.get(), in, out) : 0;
  }
  Values gradient(const Backward& b) const { return table_->gradient(self_.get(), b); }
  Kept keeps(const Backward& b) const { return table_->keeps ? table_->keeps(self_.get(), b) : Kept{}; }
  std::string describe() const { return table_->describe ? table_->describe(self_.get()) : std::string(); }

 private:
  struct Table {
    const char* name = nullptr;
    bool is_random = false, takes_strides = false;
    Types (*infer)(const void*, Inputs) = nullptr;
    void (*run)(const void*, const Call&) = nullptr;
    Tensor (*view)(const void*, Inputs) = nullptr;
    Values (*expand)(const void*, const Values&) = nullptr;
    double (*flops)(const void*, Inputs, const Types&) = nullptr;
    std::string (*describe)(const void*) = nullptr;
    Values (*gradient)(const void*, const Backward&) = nullptr;
    Kept (*keeps)(const void*, const Backward&) = nullptr;
  };

  template <class T>
  static void destroy(const void* self) {
    delete static_cast<const T*>(self);
  }

  template <class T, auto member, class... Args>
  static auto forward(const void* self, Args... args) {
    return (static_cast<const T*>(self)->*member)(args...);
  }

  template <class T>
  static constexpr Table make_table() {
    if constexpr (!trimmed::keeps(T::name))
      return {.name = T::name, .infer = [](const void*, Inputs) -> Types { trimmed::refuse_op(T::name); }};
    Table table{.name = T::name, .infer = forward<T, &T::infer, Inputs>};
    if constexpr (requires { T::is_random; }) table.is_random = T::is_random;
    if constexpr (requires { T::takes_strides; }) table.takes_strides = T::takes_strides;
    if constexpr (requires { &T::run; }) table.run = forward<T, &T::run, const Call&>;
    if constexpr (requires { &T::view; }) table.view = forward<T, &T::view, Inputs>;
    if constexpr (requires { &T::expand; }) table.expand = forward<T, &T::expand, const Values&>;
    if constexpr (requires { &T::flops; }) table.flops = forward<T, &T::flops, Inputs, const Types&>;
    if constexpr (requires { &T::describe; }) table.describe = forward<T, &T::describe>;
    if constexpr (!trimmed::keeps("gradients")) return table;
    if constexpr (requires { &T::gradient; }) table.gradient = forward<T, &T::gradient, const Backward&>;
    if constexpr (requires { &T::keeps; }) table.keeps = forward<T, &T::keeps, const Backward&>;
    return table;
  }

  template <class T>
  static constexpr Table table_of = make_table<T>();

  const Table* table_;
  std::shared_ptr<const void> self_;
};

/// Where ops are applied. Expansions are written against this, not against the graph.
class Builder {
 public:
  virtual ~Builder() = default;
  virtual Values apply(const Op& op, const Values& inputs) = 0;
  virtual Value constant(const Tensor& tensor) = 0;
  virtual const Type& type(int id) const = 0;

  Value scalar(DType dtype, double value) { return constant(scalar_tensor(dtype, value)); }
  Value ints(const Ints& values) { return constant(ints_tensor(values)); }
};

/// Applies `op` in the builder of the first input that is present.
Values apply_all(const Op& op, const Values& inputs);
/// The same, for the first output alone.
Value apply_op(const Op& op, const Values& inputs);

/// Computes `op` now. Inputs may be strided, and undefined where absent; so may a view's output be strided.
std::vector<Tensor> evaluate(const Op& op, std::span<const Tensor> inputs, Context& context);

}  // namespace sampan
