// Elementwise ops, reductions and products.
#include <algorithm>
#include <cmath>

#include "formats/write/exporter.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/order.h"
#include "ops/math/reduce.h"
#include "ops/tensor/index.h"

namespace sampan::formats::writing {
namespace {

/// Works in the order of the first input that has all the axes and a transpose put off.
Value pointwise(const Task& task, std::string_view name, const Values& in,
                const Attributes& attributes = {}) {
  const Ints plain = plain_order(task.results[0].rank());
  Ints order = plain;
  for (const Value& x : in) {
    if (order == plain && x.rank() == std::ssize(plain)) order = task.out.order(x);
  }
  Operands operands;
  for (const Value& x : in) operands.push_back(task.out.operand(x, order));
  return task.add(name, operands, attributes, order);
}

/// Paddle's name for the kinds that need nothing but one.
const char* name_of(Unary::Kind kind) {
  constexpr std::pair<Unary::Kind, const char*> names[] = {{Unary::relu, "relu"},
                                                           {Unary::sigmoid, "sigmoid"},
                                                           {Unary::silu, "silu"},
                                                           {Unary::tanh, "tanh"},
                                                           {Unary::erf, "erf"},
                                                           {Unary::exp, "exp"},
                                                           {Unary::sqrt, "sqrt"},
                                                           {Unary::rsqrt, "rsqrt"},
                                                           {Unary::abs, "abs"},
                                                           {Unary::reciprocal, "reciprocal"},
                                                           {Unary::square, "square"},
                                                           {Unary::log, "log"},
                                                           {Unary::log1p, "log1p"},
                                                           {Unary::expm1, "expm1"},
                                                           {Unary::sin, "sin"},
                                                           {Unary::cos, "cos"},
                                                           {Unary::tan, "tan"},
                                                           {Unary::asin, "asin"},
                                                           {Unary::acos, "acos"},
                                                           {Unary::atan, "atan"},
                                                           {Unary::sinh, "sinh"},
                                                           {Unary::cosh, "cosh"},
                                                           {Unary::asinh, "asinh"},
                                                           {Unary::acosh, "acosh"},
                                                           {Unary::atanh, "atanh"},
                                                           {Unary::lgamma, "lgamma"},
                                                           {Unary::floor, "floor"},
                                                           {Unary::ceil, "ceil"},
                                                           {Unary::trunc, "trunc"},
                                                           {Unary::sign, "sign"},
                                                           {Unary::bitwise_not, "bitwise_not"}};
  for (const auto& [each, name] : names) {
    if (each == kind) return name;
  }
  fail<UnsupportedError>("{}", Unary{kind}.describe());
}

Value write_unary(const Task& task, const Unary& op) {
  const Value x = task.in[0];
  if (!is_float(x.dtype())) {
    if (op.kind >= Unary::floor && op.kind <= Unary::trunc) return x;
    if (op.kind == Unary::relu) return binary(Binary::maximum, x, scalar_like(x, 0));
  }
  switch (op.kind) {
    case Unary::affine: return op.b == 0 ? x * op.a : x * op.a + op.b;
    case Unary::negate: return -0.0 - x;
    case Unary::clamp:
      if (is_float(x.dtype()) && op.a == 0 && op.b == 6) return pointwise(task, "relu6", {x});
      return binary(Binary::minimum, binary(Binary::maximum, x, scalar_like(x, op.a)), scalar_like(x, op.b));
    case Unary::leaky_relu: return pointwise(task, "leaky_relu", {x}, {float32("negative_slope", op.a)});
    case Unary::hard_sigmoid:
      return pointwise(task, "hardsigmoid", {x}, {float32("slope", op.a), float32("offset", op.b)});
    case Unary::hard_swish:
      if (static_cast<float>(op.a) == 1.0F / 6 && op.b == 0.5) return pointwise(task, "hardswish", {x});
      return x * unary(Unary::hard_sigmoid, x, op.a, op.b);
    case Unary::gelu:
    case Unary::gelu_tanh:
      return pointwise(task, "gelu", {x}, {flag("approximate", op.kind == Unary::gelu_tanh)});
    case Unary::round:
    case Unary::round_even: {
      // Paddle's releases differ on halves, so its own op is avoided.
      const Value whole = unary(Unary::trunc, x), rest = unary(Unary::abs, x - whole),
                  half = scalar_like(x, 0.5);
      const Value is_odd = binary(Binary::not_equal, unary(Unary::trunc, whole * 0.5) * 2, whole);
      Value is_up = binary(Binary::equal, rest, half);
      if (op.kind == Unary::round_even) is_up = binary(Binary::bitwise_and, is_up, is_odd);
      is_up = binary(Binary::bitwise_or, is_up, binary(Binary::greater, rest, half));
      return whole + unary(Unary::sign, x) * cast(is_up, x.dtype());
    }
    default: return pointwise(task, name_of(op.kind), {x});
  }
}

/// For the ops of Paddle's that do not broadcast.
Values of_one_shape(const Values& in) {
  const auto differs = [&](Value x) { return !x.type().is_sized() || x.shape() != in[0].shape(); };
  return std::any_of(in.begin(), in.end(), differs) ? broadcast_together(in) : in;
}

Value write_binary(const Task& task, Binary::Kind kind) {
  const Value x = task.in[0], y = task.in[1];
  if (kind == Binary::prelu) return unary(Unary::relu, x) + binary(Binary::minimum, x, scalar_like(x, 0)) * y;
  if (kind == Binary::atan2) return pointwise(task, "atan2", of_one_shape(task.in));
  if (kind == Binary::divide && !is_float(x.dtype())) {
    return binary(Binary::floor_divide, unary(Unary::abs, x), unary(Unary::abs, y)) * unary(Unary::sign, x) *
           unary(Unary::sign, y);
  }
  if (x.dtype() == DType::boolean && kind == Binary::maximum) kind = Binary::bitwise_or;
  if (x.dtype() == DType::boolean && kind == Binary::minimum) kind = Binary::bitwise_and;
  constexpr const char* names[] = {"add",          "subtract",    "multiply",     "divide",
                                   "maximum",      "minimum",     "prelu",        "elementwise_pow",
                                   "floor_divide", "remainder",   "atan2",        "bitwise_and",
                                   "bitwise_or",   "bitwise_xor", "equal",        "not_equal",
                                   "less_than",    "less_equal",  "greater_than", "greater_equal"};
  static_assert(std::size(names) == Binary::greater_equal + 1);
  return pointwise(task, names[kind], task.in);
}

Value write_reduce(const Task& task, const Reduce& op) {
  const Value x = task.in[0];
  if (op.axes.empty()) return x;
  const Ints& order = task.out.order(x);
  Ints axes, left;
  for (const int64_t axis : op.axes) axes.push_back(order[axis]);
  std::sort(axes.begin(), axes.end());
  for (const int64_t axis : order) {
    const auto place = std::lower_bound(axes.begin(), axes.end(), axis);
    if (place == axes.end() || *place != axis) left.push_back(axis - (place - axes.begin()));
  }
  if (op.keep_axes) left = order;
  const Operand held = task.out.operand(x, order);
  Attributes attributes{flag("keepdim", op.keep_axes)};
  if (x.dtype() == DType::boolean) {
    attributes.push_back(int64s("axis", axes));
    return task.add(op.kind == Reduce::max || op.kind == Reduce::sum ? "any" : "all", {held}, attributes,
                    left);
  }
  if (op.kind == Reduce::sum) attributes.push_back(dtype_attribute(x.dtype()));
  if (op.kind == Reduce::product) attributes.push_back(flag("reduce_all", false));
  constexpr const char* names[] = {"sum", "mean", "max", "min", "prod"};
  return task.add(names[op.kind], {held, task.document().ints(axes)}, attributes, left);
}

Values write_top_k(const Task& task, const TopK& op) {
  return task.add_all("topk", task.out.operands({task.in[0], cast(task.in[1], DType::i32)}),
                      {int32("axis", op.axis), flag("largest", op.largest), flag("sorted", true)});
}

}  // namespace

Values write_arithmetic(const Task& task) {
  Exporter& out = task.out;
  if (const auto* op = task.op.as<Unary>()) return {write_unary(task, *op)};
  if (const auto* op = task.op.as<Binary>()) return {write_binary(task, op->kind)};
  if (const auto* op = task.op.as<Cast>())
    return {pointwise(task, "cast", task.in, {dtype_attribute(op->to)})};
  if (task.op.as<Where>()) {
    const DType dtype = task.results[0].dtype;
    if (is_float(dtype) || size_of(dtype) >= 4) return {pointwise(task, "where", of_one_shape(task.in))};
    return {cast(where(task.in[0], cast(task.in[1], DType::i32), cast(task.in[2], DType::i32)), dtype)};
  }
  if (const auto* op = task.op.as<Reduce>()) return {write_reduce(task, *op)};
  if (const auto* op = task.op.as<TopK>()) return write_top_k(task, *op);
  if (const auto* op = task.op.as<MatMul>()) {
    return {task.add("matmul", out.operands(task.in),
                     {flag("transpose_x", op->transpose_a), flag("transpose_y", op->transpose_b)})};
  }
  if (const auto* op = task.op.as<ArgExtreme>()) {
    return {task.add(op->largest ? "argmax" : "argmin",
                     {out.operand(task.in[0]), task.document().scalar(DType::i64, op->axis)},
                     {flag("keepdims", op->keep_axis), flag("flatten", false), dtype_attribute(DType::i64)})};
  }
  if (const auto* op = task.op.as<Cumulate>()) {
    require<UnsupportedError>(op->kind == Cumulate::sum, "anything but a sum");
    return {task.add("cumsum", {out.operand(task.in[0]), task.document().scalar(DType::i32, op->axis)},
                     {flag("flatten", false), flag("exclusive", op->exclusive), flag("reverse", false)})};
  }
  return {};
}

}  // namespace sampan::formats::writing
