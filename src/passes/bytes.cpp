#include "passes/bytes.h"

#include <algorithm>
#include <cmath>

#include "ops/fused/band.h"
#include "ops/fused/cores.h"
#include "ops/math/elementwise.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"

namespace sampan::passes {
namespace {

using fused::Code;
using fused::CodePointer;

CodePointer make_code(std::vector<float> scales, std::vector<float> zeros, const kernels::Coding& like) {
  return std::make_shared<Code>(std::move(scales), std::move(zeros), like.low, like.high, like.to_even);
}

/// From the inputs of a Quantize or a Dequantize. Null unless its numbers are constant, along the last axis,
/// and such that larger bytes are larger floats.
CodePointer code_from(const Values& in, int axis, const kernels::Coding& like) {
  const Value zero = in.size() > 2 ? in[2] : Value{};
  if (!is_constant(in[1]) || (zero && !is_constant(zero))) return nullptr;
  if (!is_per_tensor(in[1], zero) && axis != in[0].rank() - 1) return nullptr;
  std::vector<float> scales = to_floats(in[1].type().value),
                     zeros = zero ? to_floats(zero.type().value) : std::vector{0.F};
  if (scales.empty() || zeros.empty() ||
      (scales.size() != zeros.size() && std::min(scales.size(), zeros.size()) > 1))
    return nullptr;
  for (float& each : zeros) each += 128;
  const bool is_usable =
      std::ranges::all_of(scales, [](float s) { return std::isnormal(s) && s > 0; }) &&
      std::ranges::all_of(zeros, [](float z) { return std::abs(z) <= Code::max_zero && z == std::floor(z); });
  return is_usable ? make_code(std::move(scales), std::move(zeros), like) : nullptr;
}

/// Whether the bytes are int8 plus 128.
bool is_plain(const Code& code) { return code.channels() == 0 && code.scale(0) == 1 && code.zero(0) == 128; }

/// Whether `encoding` gives back the very bytes that `decoding` read.
bool undoes(const Code& encoding, const Code& decoding) {
  if (encoding.coding().low > decoding.coding().low || encoding.coding().high < decoding.coding().high)
    return false;
  const int64_t channels = std::max({encoding.channels(), decoding.channels(), int64_t{1}});
  if (std::min(encoding.channels(), decoding.channels()) % channels != 0) return false;
  for (int64_t c = 0; c < channels; ++c) {
    const float zero = encoding.zero(c), farthest = std::max(zero, 255 - zero);
    if (zero != decoding.zero(c) || std::abs(encoding.scale(c) * decoding.scale(c) - 1) * farthest > 0.25)
      return false;
  }
  return true;
}

/// The core that does `op` to bytes, or null. The maps are the first `core->maps()` inputs.
fused::CorePointer byte_core(const Op& op, const Values& in) {
  const auto is_in_words = [](Value x) { return x.shape().back() > 0 && x.shape().back() % 4 == 0; };
  if (in.empty() || !in[0] || in[0].rank() != 4) return nullptr;
  if (const auto* f = op.as<Concat>()) {
    const bool fits =
        f->axis == 3 && in.size() <= fused::Band::max_feeds && std::ranges::all_of(in, is_in_words);
    return fits ? fused::on_words(fused::join(static_cast<int>(in.size()))) : nullptr;
  }
  if (const auto* f = op.as<Resize>())
    return f->mode == Resize::nearest && is_in_words(in[0]) ? fused::on_words(fused::resizing(*f)) : nullptr;
  const auto* pool = op.as<Pool>();
  if (!pool || pool->kind != Pool::max) return nullptr;
  for (int i = 0; i < 2; ++i) {
    // A window that misses the map gives a float that no byte stands for.
    const Stepping& axis = pool->window[i];
    if (axis.dilation != 1 ||
        std::max(axis.before, axis.after + (pool->ceil ? axis.stride - 1 : 0)) >= pool->taps[i])
      return nullptr;
  }
  return fused::byte_pooling(*pool);
}

Value apply_core(const fused::CorePointer& core, Values in) {
  in.resize(core->inputs());
  return apply_op(fused::Layer{core}, in);
}

/// `op` on bytes, if all its maps are decoded from those.
Value moved(const Op& op, Values in) {
  const fused::CorePointer core = byte_core(op, in);
  if (!core) return {};
  std::vector<float> scales, zeros;
  kernels::Coding bounds{.low = 255, .high = 0};
  CodePointer code;
  for (int i = 0; i < core->maps(); ++i) {
    const Made<fused::Decode> part(in[i]);
    if (!part) return {};
    code = part->code;
    in[i] = part[0];
    if (core->maps() == 1) break;
    std::ranges::copy(code->scales(0, in[i].shape().back()), std::back_inserter(scales));
    std::ranges::copy(code->zeros(0, in[i].shape().back()), std::back_inserter(zeros));
    bounds = {.low = std::min(bounds.low, code->coding().low),
              .high = std::max(bounds.high, code->coding().high)};
  }
  return Bytes{apply_core(core, in), scales.empty() ? code : make_code(scales, zeros, bounds)}.decoded();
}

/// Knowing this saves a clamp, and can open a quicker product.
bool is_never_negative(Value x, int depth) {
  const auto maker = depth > 0 ? maker_of(x) : std::nullopt;
  if (!maker) return false;
  const Op& op = maker->op;
  if (const auto* f = op.as<Unary>())
    return f->kind == Unary::relu || (f->kind == Unary::clamp && f->a >= 0 && f->b >= 0);
  if (const auto* f = op.as<fused::Decode>())
    return f->code->channels() == 0 && f->code->coding().low >= f->code->zero(0);
  const fused::CorePointer core = byte_core(op, maker->in);
  return core && std::all_of(maker->in.begin(), maker->in.begin() + core->maps(),
                             [&](Value part) { return is_never_negative(part, depth / core->maps() - 1); });
}

}  // namespace

Bytes Bytes::of(Value x, int depth) {
  auto maker = depth > 0 ? maker_of(x) : std::nullopt;
  if (!maker) return {};
  auto& [op, in] = *maker;
  if (const auto* decode = op.as<fused::Decode>()) return {in[0], decode->code};
  if (!op.can_view() && !op.as<Cast>()) return {};
  Bytes inner = of(in[0], depth - 1);
  if (!inner) return {};
  if (op.as<Cast>())
    return is_plain(*inner.code) && (x.dtype() == DType::i8 || x.dtype() == DType::f32) ? inner : Bytes{};
  if (inner.code->channels() > 0 &&
      axis_after(op, in[0].shape(), x.shape(), in[0].rank() - 1) != x.rank() - 1)
    return {};
  in[0] = inner.value;
  return {apply_op(op, in), inner.code};
}

Value ByteMoves::apply(const Op& op, const Values& in) {
  if (const auto* f = op.as<Quantize>()) {
    if (f->low < INT8_MIN || f->high > INT8_MAX) return {};
    kernels::Coding bounds{.low = f->low + 128.F, .high = f->high + 128.F, .to_even = f->to_even};
    if ((in.size() < 3 || !in[2]) && f->high >= 0 && is_never_negative(in[0], max_depth))
      bounds.low = std::max(bounds.low, 128.F);
    const CodePointer code = code_from(in, f->axis, bounds);
    // The int8 that the op promises are made only if something other than a Dequantize reads them.
    return code ? cast(Bytes{encode(in[0], code, max_depth), make_code({1}, {128}, bounds)}.decoded(),
                       DType::i8)
                : Value{};
  }
  if (const auto* f = op.as<Dequantize>()) {
    const Bytes bytes = Bytes::of(in[0]);
    const CodePointer code =
        bytes && is_plain(*bytes.code) ? code_from(in, f->axis, bytes.code->coding()) : nullptr;
    return code ? Bytes{bytes.value, code}.decoded() : Value{};
  }
  // The means of the rows can be taken while their bytes are fresh.
  const auto* mean = op.as<Reduce>();
  if (const Made<fused::Decode> map(in[0]);
      map && mean && mean->kind == Reduce::mean && mean->axes == Ints{1, 2} && in[0].rank() == 4)
    return apply_op(op, {apply_op(fused::Layer{fused::row_means(map->code)}, {map[0]})});
  return moved(op, in);
}

Value ByteMoves::encode(Value x, const CodePointer& code, int depth) {
  for (auto [seen, end] = encoded_.equal_range(x.id); seen != end; ++seen) {
    if (*seen->second.code == *code) return seen->second.value;
  }
  return encoded_.emplace(x.id, Bytes{encode_afresh(x, code, depth), code})->second.value;
}

// Encoding commutes with a move. Done first, it can join the layer that makes the floats.
Value ByteMoves::encode_afresh(Value x, const CodePointer& code, int depth) {
  if (const Made<fused::Decode> decode(x); decode && undoes(*code, *decode->code)) return decode[0];
  auto maker = depth > 0 ? maker_of(x) : std::nullopt;
  const fused::CorePointer core = maker ? byte_core(maker->op, maker->in) : nullptr;
  if (!core) return apply_op(fused::Encode{code}, {x});
  Values& in = maker->in;
  for (int64_t i = 0, first = 0; i < core->maps(); ++i) {
    const int64_t count = in[i].shape().back();
    const CodePointer own =
        core->maps() == 1 ? code
                          : make_code(code->scales(first, count), code->zeros(first, count), code->coding());
    in[i] = encode(in[i], own, depth - 1);
    first += count;
  }
  return apply_core(core, in);
}

}  // namespace sampan::passes
