#include "eager/compute.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "eager/offload.h"
#include "eager/recycler.h"
#include "ops/copy.h"
#include "ops/fused/functions.h"
#include "ops/gradients/activation.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"
#include "runtime/plan.h"

namespace sampan::eager {
namespace {

void run_pass(Settings& settings, kernels::Pass pass) {
  Context& context = settings.context();
  const int64_t count = pass.pixels * pass.channels;
  if (count < Settings::long_work) return context.kernels().pass(pass);
  // One long row is shared out like many rows of one element.
  if (pass.pixels == 1) {
    std::swap(pass.pixels, pass.channels);
    pass.operand_pixel = std::exchange(pass.operand_channel, 0);
  }
  settings.work_on(count, [&] {
    context.parallel_ranges(pass.pixels, pass.channels, [&](int64_t begin, int64_t end) {
      kernels::Pass part = pass;
      part.in += begin * pass.channels;
      part.out += begin * pass.channels;
      if (part.operand) part.operand += begin * pass.operand_pixel;
      part.pixels = end - begin;
      context.kernels().pass(part);
    });
  });
}

/// Sets how a pass reads `operand`, if that varies only along the first axes of `shape`, or only along the
/// last.
bool line_up(const Tensor& operand, const Shape& shape, kernels::Pass& pass) {
  const int added = shape.rank() - operand.rank();
  const auto size = [&](int axis) { return axis < added ? 1 : operand.shape()[axis - added]; };
  for (const bool trailing : {true, false}) {
    int split = 0;
    while (split < shape.rank() && size(split) == (trailing ? 1 : shape[split])) ++split;
    bool fits = true;
    for (int axis = split; axis < shape.rank(); ++axis) fits &= size(axis) == (trailing ? shape[axis] : 1);
    if (!fits) continue;
    pass.pixels = shape.count(0, split);
    pass.channels = shape.count(split, shape.rank());
    pass.operand = operand.data<float>();
    pass.operand_pixel = trailing ? 0 : 1;
    pass.operand_channel = trailing ? 1 : 0;
    return true;
  }
  return false;
}

/// Runs an elementwise op on the vector kernels, if it has one and its dense inputs line up.
bool run_vectors(Settings& settings, const Op& op, std::span<const Tensor* const> in, const Tensor& out) {
  if (out.dtype() != DType::f32 || in.empty() || in[0]->dtype() != DType::f32) return false;
  if (const auto* f = op.as<Unary>()) {
    const std::optional<fused::Step> step = fused::unary_step(*f);
    if (step)
      run_pass(settings,
               {step->function, step->a, step->b, in[0]->data<float>(), out.data<float>(), 1, out.count()});
    return step.has_value();
  }
  const auto* f = op.as<Binary>();
  if (!f) return false;
  const bool is_left = in[0]->count() == out.count();
  const Tensor &x = *in[is_left ? 0 : 1], &operand = *in[is_left ? 1 : 0];
  const std::optional<kernels::Function> function = fused::binary_function(f->kind, is_left);
  kernels::Pass pass{.in = x.data<float>(), .out = out.data<float>()};
  if (!function || x.count() != out.count() || !line_up(operand, out.shape(), pass)) return false;
  pass.function = *function;
  run_pass(settings, pass);
  return true;
}

/// Axis i of the result is axis order[i] of `tensor`, once that has been given leading axes to match.
Tensor turned(const Tensor& tensor, const Ints& order) {
  const int added = static_cast<int>(order.size()) - tensor.rank();
  Shape shape, strides;
  for (const int64_t wide : order) {
    const int axis = static_cast<int>(wide) - added;
    shape.push_back(axis < 0 ? 1 : tensor.shape()[axis]);
    strides.push_back(axis < 0 ? 0 : tensor.strides()[axis]);
  }
  return tensor.strided(shape, strides);
}

/// The order of its axes in which a tensor is dense, if there is one and it is not the present one.
Ints order_in_memory(const Tensor& tensor) {
  if (is_row_major(tensor)) return {};
  Ints order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return tensor.strides()[static_cast<int>(a)] > tensor.strides()[static_cast<int>(b)];
  });
  return is_row_major(turned(tensor, order)) ? order : Ints();
}

/// Computes an op that does not care about the order of axes in the order that its largest input has in
/// memory. No outputs if there is nothing to gain.
Types compute_turned(Settings& settings, const Op& op, std::span<const Type* const> inputs, const Type& out) {
  const auto* join = op.as<Concat>();
  const auto* fold = op.as<Reduce>();
  if (!join && !fold && !op.as<Unary>() && !op.as<Binary>() && !op.as<Cast>() && !op.as<Where>() &&
      !op.as<ActivationGradient>())
    return {};
  Ints order;
  for (size_t i = 0; i < inputs.size() && order.empty(); ++i) {
    if (join || fold || inputs[i]->shape == out.shape) order = order_in_memory(inputs[i]->value);
  }
  if (order.empty()) return {};
  Ints back(order.size()), axes;
  for (int i = 0; i < std::ssize(order); ++i) {
    back[order[i]] = i;
    if (fold && std::count(fold->axes.begin(), fold->axes.end(), order[i]) > 0) axes.push_back(i);
  }
  Types types;
  std::vector<const Type*> pointers;
  types.reserve(inputs.size());
  for (const Type* input : inputs) {
    const Tensor view = turned(input->value, order);
    pointers.push_back(&types.emplace_back(Type::of(dense(settings, view))));
  }
  const Op renamed = join   ? Op(Concat{static_cast<int>(back[join->axis])})
                     : fold ? Op(Reduce{fold->kind, axes, true})
                            : op;
  const Tensor result = turned(compute(settings, renamed, pointers)[0].value, back);
  return {Type::of(result.shape() == out.shape ? result : result.reshaped(out.shape))};
}

/// A view such as a reshape needs its elements in order, so scattered ones are copied first.
Tensor view_or_copy(Settings& settings, const Op& op, std::span<const Type* const> inputs) {
  if (reads_strides(op) || is_row_major(inputs[0]->value)) return op.view(Inputs(inputs));
  const Type copied = Type::of(copy_of(settings, inputs[0]->value));
  std::vector<const Type*> others(inputs.begin(), inputs.end());
  others[0] = &copied;
  return op.view(Inputs(others));
}

}  // namespace

Tensor allocate(Settings& settings, DType dtype, const Shape& shape) {
  const size_t bytes = static_cast<size_t>(shape.count()) * size_of(dtype);
  if (bytes >= Recycler::least_bytes) return settings.context().temporary(dtype, shape);
  // One block holds the count of owners too. Alignment is not worth its room for a few vectors.
  const size_t alignment = bytes >= 256 ? 64 : 16;
  auto block = std::make_shared_for_overwrite<std::byte[]>(bytes + alignment);
  const std::byte* data = block.get() + -reinterpret_cast<uintptr_t>(block.get()) % alignment;
  return Tensor::borrow(dtype, shape, data, std::move(block));
}

Tensor copy_of(Settings& settings, const Tensor& tensor) {
  Tensor copy = allocate(settings, tensor.dtype(), tensor.shape());
  settings.work_on(tensor.count(), [&] { copy_in_parallel(settings.context(), tensor, copy); });
  return copy;
}

Tensor dense(Settings& settings, const Tensor& tensor) {
  return tensor.is_dense() ? tensor : copy_of(settings, tensor);
}

Tensor compute_quickly(Settings& settings, const Op& op, const Tensor& x, const Tensor& y) {
  if (!x.defined() || !y.defined() || x.dtype() != DType::f32 || y.dtype() != DType::f32 ||
      x.shape() != y.shape() || !x.is_dense() || !y.is_dense())
    return {};
  const std::optional<kernels::Function> function = fused::binary_function(op.as<Binary>()->kind, true);
  if (!function) return {};
  Tensor out = allocate(settings, DType::f32, x.shape());
  run_pass(settings,
           {*function, 0, 0, x.data<float>(), out.data<float>(), 1, x.count(), y.data<float>(), 0, 1});
  return out;
}

void add_in_place(Settings& settings, const Tensor& sum, const Tensor& addend) {
  const Ints order = order_in_memory(sum);
  const Tensor to = order.empty() ? sum : turned(sum, order),
               from = order.empty() ? addend : turned(addend, order);
  if (to.dtype() == DType::f32 && to.is_dense() && from.is_dense()) {
    return run_pass(settings, {kernels::Function::add, 0, 0, to.data<float>(), to.data<float>(), 1,
                               to.count(), from.data<float>(), 0, 1});
  }
  const Type left = Type::of(to), right = Type::of(from);
  const Type* both[] = {&left, &right};
  copy_elements(compute(settings, Binary{Binary::add}, both)[0].value, to);
}

Types compute(Settings& settings, const Op& op, std::span<const Type* const> inputs) {
  Types outputs = op.infer(Inputs(inputs));
  if (op.as<ShapeOf>() && outputs[0].value.defined()) return outputs;
  bool all_dense = true;
  int64_t elements = 0;
  for (const Type* input : inputs) {
    if (!input->present) continue;
    require<Error>(input->value.defined(), "{} needs the elements of {}, which were not kept", op.name(),
                   *input);
    all_dense &= input->value.is_dense();
    elements += input->shape.count();
  }
  if (op.can_view())
    return {Type::of(all_dense ? op.view(Inputs(inputs)) : view_or_copy(settings, op, inputs))};
  require<UnsupportedError>(op.can_run(), "{} cannot run by itself", op.name());
  if (!all_dense) {
    if (Types kept = compute_turned(settings, op, inputs, outputs[0]); !kept.empty()) return kept;
  }

  const Pointers<const Tensor> in(inputs.size());
  const Pointers<Tensor> out(outputs.size());
  std::vector<Tensor> copies;
  if (!all_dense) copies.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& value = inputs[i]->value;
    const bool is_aligned = reinterpret_cast<uintptr_t>(value.raw()) % size_of(value.dtype()) == 0;
    const bool suits =
        all_dense || !value.defined() || value.is_dense() || (op.takes_strides() && is_aligned);
    in.all()[i] = suits ? &value : &copies.emplace_back(copy_of(settings, value));
  }
  bool is_empty = true;
  for (size_t i = 0; i < outputs.size(); ++i) {
    Type& type = outputs[i];
    const int64_t count = type.shape.count();
    type.value = count >= 0 ? allocate(settings, type.dtype, type.shape) : Tensor();
    type.partial.clear();
    out.all()[i] = &type.value;
    is_empty &= count == 0;
    elements += count;
  }
  if (is_empty || run_vectors(settings, op, in.all(), outputs[0].value)) return outputs;
  Context& context = settings.context();
  settings.work_on(elements, [&] {
    const Call call(context, in.all(), out.all());
    if (!settings.offload || !settings.offload->run(op, call)) op.run(call);
  });
  for (Type& type : outputs) type.shape = type.value.shape();
  return outputs;
}

}  // namespace sampan::eager
