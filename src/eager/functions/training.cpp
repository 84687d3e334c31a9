// Embeddings, dropout, and the steps of recurrent layers.
#include "eager/functions/tables.h"
#include "ops/math/formulas.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"
#include "ops/training/recurrence.h"

namespace sampan::eager {
namespace {

Values embedding(const Arguments& a) {
  require(is_integer(a(0).dtype()), "'x' must hold integers, not {}", a(0).type());
  require_rank(a(1).type(), 2, "'weight'");
  const Value ids = cast(a(0), DType::i64), rows = apply_op(Gather{0, false}, {a(1), ids});
  if (!a[2]) return {rows};
  const int64_t count = a(1).shape()[0], padding = a[2].integer;
  require(padding >= -count && padding < count, "'padding_idx' is {}, but there are {} rows", padding, count);
  const Value is_padding =
      binary(Binary::equal, ids, static_cast<double>(padding < 0 ? padding + count : padding));
  return {where(unsqueeze(is_padding, {-1}), 0, rows)};
}

Values dropout(const Arguments& a) {
  const Value x = a(0);
  const double p = a[1].number;
  const bool upscales = a[4].choice("mode", {"upscale_in_train", "downscale_in_infer"}) == 0;
  require(is_float(x.dtype()), "'x' must hold floats, not {}", x.type());
  require(p >= 0 && p <= 1, "'p' must lie between 0 and 1, not {}", p);
  if (!a[3].flag() || p == 0) return {upscales || p == 0 ? x : x * (1 - p)};
  Value sizes = shape_of(x);
  if (a[2]) {
    Ints varies(x.rank(), 0);
    for (const int64_t axis : a[2].ints) varies[wrap_axis(axis, x.rank())] = 1;
    sizes = (sizes - 1) * a.builder().ints(varies) + 1;
  }
  const Value draws = a.session().random(sizes, DType::f32);
  const double kept = p == 1 ? 0 : upscales ? 1 / (1 - p) : 1;
  return {x * where(binary(Binary::less, draws, p), 0, scalar_like(x, kept))};
}

constexpr Function table[] = {
    {"embedding(x: Tensor, weight: Tensor, padding_idx: int = None) -> Tensor",
     "The weight's row for each x, or zeros where x is padding_idx.", embedding},
    {"dropout(x: Tensor, p: float = 0.5, axis: Ints = None, training: bool = True, *, "
     "mode: str = 'upscale_in_train') -> Tensor",
     "Zeroes each element with the chance p. Given axes, one draw serves all elements along the others.",
     dropout},
    {"_lstm_step(cell: Tensor, a: Tensor, b: Tensor, bias_a: Tensor = None, "
     "bias_b: Tensor = None) -> Tensors",
     "The hidden state and the cell that follow from the gates a + b + bias_a + bias_b.",
     [](const Arguments& a) {
       const Values in{a(0), a(1), a(2), a(3), a(4)};
       const Values out = a(1).dtype() == DType::f32 ? apply_all(LstmStep{}, in) : LstmStep{}.expand(in);
       return Values{out[0], out[1]};
     }},
    {"_unstack(x: Tensor) -> Tensors", "Copies of x[0], x[1] and so on.",
     [](const Arguments& a) { return apply_all(Unstack{}, {a(0)}); }},
};

}  // namespace

Functions training_functions() { return table; }

}  // namespace sampan::eager
