// Each rule looks back from the last op of an idiom. If something else reads a value in the middle, that part
// of the idiom simply stays.
#include <algorithm>
#include <cmath>

#include "ops/fused/attention.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/quantize.h"
#include "ops/nn/best_class.h"
#include "ops/nn/conv.h"
#include "ops/nn/pool.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"
#include "passes/rewrite.h"

namespace sampan::passes {
namespace {

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); }

Made<Unary> made_by(Unary::Kind kind, Value value) {
  const Made<Unary> made(value);
  return made && made->kind == kind ? made : Made<Unary>({});
}

/// value = x * scale + shift, with x as far back as scalar arithmetic goes.
struct Scaled {
  Value x;
  double scale = 1, shift = 0;

  explicit Scaled(Value value) : x(value) {
    while (const auto affine = made_by(Unary::affine, x)) {
      shift += scale * affine->b;
      scale *= affine->a;
      x = affine[0];
    }
  }
  bool is(Value other, double times) const { return x.id == other.id && is_near(scale, times) && shift == 0; }
};

Value affine(Value x, double scale, double shift) {
  return scale == 1 && shift == 0 ? x : unary(Unary::affine, x, scale, shift);
}

/// Arithmetic with one number is an affine function, which merges into weights and epilogues.
Values scalar_arithmetic(const Op& op, const Values& in) {
  if (const auto* f = op.as<Unary>(); f && in[0].dtype() == DType::f32) {
    if (f->kind == Unary::affine) return {affine(in[0], f->a, f->b)};
    return f->kind == Unary::negate ? Values{affine(in[0], -1, -0.0)} : Values{};
  }
  const auto* f = op.as<Binary>();
  if (!f || in[0].dtype() != DType::f32) return {};
  const bool is_right = !is_constant(in[0]);
  const Value x = in[is_right ? 0 : 1];
  const std::optional<double> c = number_in(in[is_right ? 1 : 0], x);
  if (!c || !std::isfinite(*c)) return {};
  switch (f->kind) {
    case Binary::add: return {affine(x, 1, *c)};
    case Binary::subtract: return {is_right ? affine(x, 1, -*c) : affine(x, -1, *c)};
    case Binary::multiply: return {affine(x, *c, 0)};
    case Binary::prelu: return is_right ? Values{unary(Unary::leaky_relu, x, *c)} : Values{};
    case Binary::power: return is_right && *c == 2 ? Values{unary(Unary::square, x)} : Values{};
    default: return {};
  }
}

/// x * f(x), where f is a sigmoid, a clamped ramp or 1 + erf.
Value self_gated(Value x, Value gate) {
  const Scaled outer(gate);
  const Made<Unary> f(outer.x);
  if (!f) return {};
  const Scaled inner(f[0]), own(x);
  if (f->kind == Unary::erf && outer.scale == outer.shift && own.shift == 0 &&
      inner.is(own.x, std::sqrt(0.5))) {
    return affine(unary(Unary::gelu, own.x), 2 * outer.scale * own.scale, 0);
  }
  if (outer.shift != 0) return {};
  if (f->kind == Unary::sigmoid && f[0].id == x.id) return affine(unary(Unary::silu, x), outer.scale, 0);
  if (f->kind == Unary::hard_sigmoid && f[0].id == x.id)
    return affine(unary(Unary::hard_swish, x, f->a, f->b), outer.scale, 0);
  const auto ramp = made_by(Unary::affine, f[0]);
  if (f->kind == Unary::clamp && f->a == 0 && f->b > 0 && f->b < 1e6 && ramp && ramp[0].id == x.id) {
    return affine(unary(Unary::hard_swish, x, ramp->a / f->b, ramp->b / f->b), outer.scale * f->b, 0);
  }
  return {};
}

Values activations(const Op& op, const Values& in) {
  const auto* f = op.as<Binary>();
  if (!f || f->kind != Binary::multiply || in[0].dtype() != DType::f32) return {};
  Value merged = self_gated(in[0], in[1]);
  if (!merged) merged = self_gated(in[1], in[0]);
  return merged ? Values{merged} : Values{};
}

Values best_of_softmax(const Op& op, const Values& in) {
  const auto* best = op.as<BestClass>();
  const Made<Softmax> softmax(best && !best->softmax ? in[0] : Value{});
  return softmax ? apply_all(BestClass{true}, {softmax[0]}) : Values{};
}

/// A line is a plane of one row, and the layers work on planes.
Values line_as_plane(const Op& op, const Values& in) {
  const auto widened = [](Window window) {
    window.insert(window.begin(), Stepping{});
    return window;
  };
  if (in.empty() || !in[0] || in[0].rank() != 3) return {};
  if (const auto* conv = op.as<Conv>()) {
    return {squeeze(
        apply_op(Conv{widened(conv->window), conv->groups}, {unsqueeze(in[0], {1}), unsqueeze(in[1], {2})}),
        {1})};
  }
  if (const auto* pool = op.as<Pool>()) {
    return {squeeze(apply_op(Pool{pool->kind, {1, pool->taps[0]}, widened(pool->window), pool->ceil},
                             {unsqueeze(in[0], {1})}),
                    {1})};
  }
  return {};
}

/// Paddle pads a plane by lifting it to a volume and back.
Values pad_in_place(const Op& op, const Values& in) {
  const auto* drop = op.as<Squeeze>();
  const Made<Pad> pad(drop ? in[0] : Value{});
  const Made<Unsqueeze> lift(pad[0]);
  if (!lift || lift->axes != drop->axes || !is_constant(pad[1])) return {};
  Ints amounts = pad[1].type().ints();
  if (std::ssize(amounts) != 2 * in[0].rank()) return {};
  for (auto axis = drop->axes.rbegin(); axis != drop->axes.rend(); ++axis) {
    if (amounts[2 * *axis] != 0 || amounts[2 * *axis + 1] != 0) return {};
    amounts.erase(amounts.begin() + 2 * *axis, amounts.begin() + 2 * *axis + 2);
  }
  return {apply_op(*pad, {lift[0], in[0].builder->ints(amounts)})};
}

/// Quantized weights are brought into shape while they are integers, so that their reader sees what they are.
Values viewed_weights(const Op& op, const Values& in) {
  const Made<Dequantize> weights(op.can_view() ? in[0] : Value{});
  if (!weights || !is_constant(weights[0]) || !std::all_of(in.begin() + 1, in.end(), is_constant)) return {};
  Values inputs = in;
  inputs[0] = weights[0];
  const Value viewed = apply_op(op, inputs);
  const std::optional<int> axis = is_per_tensor(weights[1], weights[2])
                                      ? 0
                                      : axis_after(op, in[0].shape(), viewed.shape(), weights->axis);
  return axis ? apply_all(Dequantize{*axis}, {viewed, weights[1], weights[2]}) : Values{};
}

}  // namespace

Values fuse_attention(const Op& op, const Values& in) {
  const auto* product = op.as<MatMul>();
  const Made<Softmax> weights(product ? in[0] : Value{});
  if (!weights || product->transpose_a || in[0].rank() != 4 || in[1].rank() != 4) return {};
  Value scores = weights[0], mask;
  if (const Made<Binary> sum(scores); sum && sum->kind == Binary::add) {
    const bool is_first = static_cast<bool>(Made<MatMul>(Scaled(sum[0]).x));
    scores = sum[is_first ? 0 : 1];
    mask = sum[is_first ? 1 : 0];
  }
  const Scaled scaled(scores);
  const Made<MatMul> pairs(scaled.x);
  if (!pairs || scaled.shift != 0 || pairs[0].rank() != 4 || pairs[1].rank() != 4) return {};
  double scale = scaled.scale;
  const auto operand = [&](Value value, bool swap) {
    const Scaled own(value);
    if (own.shift == 0) scale *= own.scale, value = own.x;
    return swap ? transpose(value, {0, 1, 3, 2}) : value;
  };
  const Value q = operand(pairs[0], pairs->transpose_a), k = operand(pairs[1], !pairs->transpose_b);
  const Value v = product->transpose_b ? transpose(in[1], {0, 1, 3, 2}) : in[1];
  return {transpose(apply_op(fused::Attention{static_cast<float>(scale)}, {q, k, v, mask}), {0, 2, 1, 3})};
}

GraphPointer simplify(const Graph& graph, Context& context) {
  constexpr Rule rules[] = {scalar_arithmetic, activations,  fuse_attention, best_of_softmax,
                            line_as_plane,     pad_in_place, viewed_weights};
  return rewrite(graph, rules, &context);
}

}  // namespace sampan::passes
