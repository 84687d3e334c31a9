// Ranges, identity matrices and random numbers.
#include "formats/translate.h"
#include "ops/math/formulas.h"
#include "ops/math/order.h"
#include "ops/math/reduce.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

void translate_range(Site& op) {
  const DType dtype = op.dtype("dtype", op.input("start").dtype());
  op.set(
      range(op.scalar_value("start", dtype), op.scalar_value("end", dtype), op.scalar_value("step", dtype)));
}

// The ends are rounded to the result's dtype first.
Value spaced(const Site& op, DType dtype) {
  return linspace(op.scalar_value("start", dtype), op.scalar_value("stop", dtype),
                  op.scalar_value("count", DType::i64));
}

void translate_linspace(Site& op) {
  const DType dtype = op.dtype("dtype", DType::f32);
  op.set(cast(spaced(op, dtype), dtype));
}

void translate_logspace(Site& op) {
  const DType dtype = op.dtype("dtype", DType::f32);
  op.set(cast(binary(Binary::power, cast(op.scalar_value("base", dtype), DType::f64), spaced(op, dtype)),
              dtype));
}

void translate_eye(Site& op) {
  const Value rows = op.scalar_value("num_rows", DType::i64),
              given = op.scalar_value("num_columns", DType::i64, -1);
  const Value columns = where(binary(Binary::less, given, 0), rows, given);
  op.set(
      cast(binary(Binary::equal, unsqueeze(iota(rows), {1}), iota(columns)), op.dtype("dtype", DType::f32)));
}

Value draw(const Site& op, Value sizes, DType dtype, bool normal = false) {
  return apply_op(Random{dtype, normal, static_cast<uint32_t>(op.integer("seed", 0))}, {sizes});
}

Value draw_like(const Site& op, Value x) { return draw(op, shape_of(x), x.dtype()); }

// `shape`, with one size taken from the input `like` if there is one.
Value sizes_of(const Site& op) {
  const Value sizes = op.has("shape") ? op.ints_value("shape") : op.graph().ints({});
  if (!op.has("like")) return sizes;
  const Value like = op.input("like");
  const int count = static_cast<int>(sizes.type().ints().size());
  const int place = wrap_axis(op.integer("output_dim_idx", 0), count);
  const Value size = size_along(like, wrap_axis(op.integer("input_dim_idx", 0), like.rank()));
  return concat({slice(sizes, 0, 0, place), size, slice(sizes, 0, place + 1, count)}, 0);
}

void translate_uniform(Site& op) {
  const DType dtype = op.dtype("dtype", DType::f32);
  const Value low = op.scalar_value("min", dtype, -1), high = op.scalar_value("max", dtype, 1);
  op.set(draw(op, sizes_of(op), dtype) * (high - low) + low);
}

void translate_gaussian(Site& op) {
  op.set(draw(op, sizes_of(op), op.dtype("dtype", DType::f32), true) * op.number("std", 1) +
         op.number("mean", 0));
}

void translate_randint(Site& op) {
  const double low = op.number("low", 0), high = op.number("high");
  require(low < high, "there is no integer from {} to below {}", low, high);
  const Value steps = cast(draw(op, sizes_of(op), DType::f64) * (high - low), DType::i64);
  op.set(cast(steps + low, op.dtype("dtype", DType::i64)));
}

void translate_randperm(Site& op) {
  const Value keys = draw(op, op.graph().ints({op.integer("n")}), DType::f64);
  op.set(cast(sort(keys, 0, false)[1], op.dtype("dtype", DType::i64)));
}

void translate_bernoulli(Site& op) {
  const Value chances = op.input("x");
  op.set(cast(binary(Binary::less, draw_like(op, chances), chances), chances.dtype()));
}

// The largest of log(weight) plus this noise falls on each place as often as its weight says.
Value gumbel_noise(const Site& op, Value x) {
  const Value waits = -unary(Unary::log, draw(op, shape_of(x), DType::f64));
  return cast(-unary(Unary::log, waits), x.dtype());
}

void translate_multinomial(Site& op) {
  const Value weights = cast(op.input("x"), DType::f64),
              count = op.scalar_value("num_samples", DType::i64, 1);
  if (!op.flag("replacement")) {
    return op.set(top_k(unary(Unary::log, weights) + gumbel_noise(op, weights), count, -1, true)[1]);
  }
  const Value ends = cumulate(Cumulate::sum, weights, -1);
  const Value sizes = concat({slice(shape_of(weights), 0, 0, -1), unsqueeze(count, {0})}, 0);
  const Value points = draw(op, sizes, DType::f64) * unsqueeze(pick(ends, -1, -1), {-1});
  op.set(apply_op(SearchSorted{.after = true}, {slice(ends, -1, 0, -1), points}));
}

void translate_sampling_id(Site& op) {
  const Value x = op.input("x");
  require_rank(x.type(), 2, "the probabilities");
  const double low = op.number("min", 0), high = op.number("max", 1);
  const Value points = unsqueeze(draw(op, size_along(x, 0), x.dtype()) * (high - low) + low, {1});
  const Value ends = slice(cumulate(Cumulate::sum, x, 1), 1, 0, -1);
  op.set(squeeze(apply_op(SearchSorted{.after = true}, {ends, points}), {1}));
}

void translate_gumbel_softmax(Site& op) {
  const Value x = op.input("x");
  const int axis = wrap_axis(op.integer("axis", -1), x.rank());
  const Value noisy = (x + gumbel_noise(op, x)) / op.number("temperature", 1);
  if (!op.flag("hard")) return op.set(softmax(noisy, axis));
  const Value best = apply_op(ArgExtreme{axis, true, true}, {noisy});
  op.set(cast(binary(Binary::equal, best, places_along(x, axis)), x.dtype()));
}

}  // namespace

Rules generation_rules() {
  return {
      {"range", "arange", "start=Start end=End step=Step", translate_range},
      {"linspace", "linspace", "start=Start stop=Stop count=Num", translate_linspace},
      {"logspace", "logspace", "start=Start stop=Stop count=Num base=Base", translate_logspace},
      {"eye", "eye", "num_rows num_columns", translate_eye},
      {"uniform_random", "uniform", "shape=ShapeTensor|ShapeTensorList min max ; diag_step diag_val",
       translate_uniform},
      {"uniform_random_batch_size_like", "uniform_random_batch_size_like", "like=Input ; diag_step diag_val",
       translate_uniform},
      {"gaussian_random", "gaussian", "shape=ShapeTensor|ShapeTensorList", translate_gaussian},
      {"randint", "randint", "shape=ShapeTensor|ShapeTensorList", translate_randint},
      {"randperm", "randperm", "", translate_randperm},
      {"bernoulli", "bernoulli", "x=X", translate_bernoulli},
      {"multinomial", "multinomial", "x=X num_samples", translate_multinomial},
      {"sampling_id", "", "x=X", translate_sampling_id},
      {"gumbel_softmax", "gumbel_softmax", "x=X", translate_gumbel_softmax},
  };
}

}  // namespace sampan::formats
