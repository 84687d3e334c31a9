// Paddle's attention ops, written out. The passes fuse them again in their own way.
#include "formats/translate.h"
#include "ops/math/formulas.h"
#include "ops/math/linalg.h"
#include "ops/math/matmul.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

// Between [batch, length, heads, width] and [batch, heads, length, width].
Value swap_heads(Value x) { return transpose(x, {0, 2, 1, 3}); }

Value plus(Value x, Value other) { return other ? x + other : x; }

Value scores_of(Value queries, Value keys) {
  const Value width = squeeze(cast(size_along(queries, -1), queries.dtype()), {0});
  return matmul(queries, swap_last_axes(keys)) * unary(Unary::rsqrt, width);
}

// Several heads of queries may share one of keys and values. A causal mask lines up the last query and key.
void translate_flash_attention(Site& op) {
  require<UnsupportedError>(op.flag("is_test") || op.number("dropout", 0) == 0, "training mode");
  const Value queries = swap_heads(op.input("q"));
  const auto shared = [&](Value x) {
    return repeat_each(swap_heads(x), 1, size_along(queries, 1) / size_along(x, 2));
  };
  Value scores = plus(scores_of(queries, shared(op.input("k"))), op.optional("mask"));
  if (op.flag("causal")) {
    const Value last = places_along(scores, 2) + size_along(scores, 3) - size_along(scores, 2);
    scores = where(binary(Binary::less_equal, places_along(scores, 3), last), scores,
                   -std::numeric_limits<double>::infinity());
  }
  op.set(swap_heads(matmul(softmax(scores, -1), shared(op.input("v")))));
}

Value after_dropout(const Site& op, Value x, std::string_view rate, std::string_view mode) {
  const double lost = op.number(rate, 0.5);
  require<UnsupportedError>(op.flag("is_test") || lost == 0, "training mode");
  return op.choice(mode, {"upscale_in_train", "downgrade_in_infer"}) == 0 ? x : x * (1 - lost);
}

// Self-attention with its projections, its residual, and a layer norm before or after.
void translate_fused_attention(Site& op) {
  constexpr int cache_output = 18, main_output = 19;  // The outputs before these serve training.
  require<UnsupportedError>(!op.has("lite_input"), "Lite's int8 form of the op");
  require<UnsupportedError>(op.integer("ring_id", -1) == -1, "a model that is spread over devices");
  const Value x = op.input("x"), weight = op.input("qkv_weight");
  require_rank(x.type(), 3, "the input");
  const auto normalized = [&](Value v, std::string_view scale, std::string_view bias,
                              std::string_view epsilon) {
    return layer_norm(v, op.optional(scale), op.optional(bias), 2,
                      static_cast<float>(op.number(epsilon, 1e-5)));
  };
  // The weight is [3, heads, width, in], or with this flag [in, 3 * heads * width].
  const bool first = op.flag("pre_layer_norm"), flat = op.flag("transpose_qkv_wb");
  const Value in = first ? normalized(x, "scale", "bias", "epsilon") : x;
  Value all = matmul(in, flat ? weight : flatten(weight, 0, 2), false, !flat);
  if (op.has("qkv_bias")) all = all + flatten(op.input("qkv_bias"), 0, -1);
  const Value heads = flat ? op.graph().ints({op.integer("num_heads")}) : size_along(weight, 1);
  all = unflatten(all, 2, {op.graph().ints({3}), heads, size_along(all, 2) / heads / 3});
  const auto part = [&](int i) { return swap_heads(pick(all, 2, i)); };
  Value keys = part(1), values = part(2);
  if (op.has("cache")) {
    keys = concat({pick(op.input("cache"), 0, 0), keys}, 2);
    values = concat({pick(op.input("cache"), 0, 1), values}, 2);
    op.set(cache_output, stack({keys, values}, 0));
  }
  Value y = softmax(plus(scores_of(part(0), keys), op.optional("mask")), -1);
  y = matmul(after_dropout(op, y, "attn_dropout_rate", "attn_dropout_implementation"), values);
  y = plus(matmul(flatten(swap_heads(y), 2, 3), op.input("out_weight")), op.optional("out_bias"));
  y = after_dropout(op, y, "dropout_rate", "dropout_implementation");
  if (op.flag("add_residual", true)) y = y + x;
  op.set(main_output, first ? y : normalized(y, "scale_2", "bias_2", "ln_epsilon"));
}

}  // namespace

Rules attention_rules() {
  return {
      {"flash_attn", "flash_attn", "q k v seed=fixed_seed_offset mask=attn_mask ; dropout rng_name -> out",
       translate_flash_attention},
      {"fused_attention", "fused_attention",
       "x=X scale=LnScale bias=LnBias qkv_weight=QKVW qkv_bias=QKVBias cache=CacheKV mask=SrcMask "
       "out_weight=OutLinearW out_bias=OutLinearBias scale_2=Ln2Scale bias_2=Ln2Bias ; lite_input=Input "
       "num_heads epsilon ln_epsilon attn_dropout_fix_seed attn_dropout_seed dropout_fix_seed dropout_seed "
       "-> _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ CacheKVOut Y",
       translate_fused_attention},
  };
}

}  // namespace sampan::formats
