// Small functions that are written in other ops. Axes may count from the end.
#pragma once

#include "ops/math/elementwise.h"

namespace sampan {

inline Value binary(Binary::Kind kind, Value x, double y) { return binary(kind, x, scalar_like(x, y)); }
inline Value where(Value condition, Value x, double y) { return where(condition, x, scalar_like(x, y)); }
inline Value where(Value condition, double x, Value y) { return where(condition, scalar_like(y, x), y); }

/// x as it is if it holds floats, else as float32.
Value as_float(Value x);
Value is_nan(Value x);
Value is_infinite(Value x);
Value is_finite(Value x);
/// log(sigmoid(x)), without overflow.
Value log_sigmoid(Value x);

/// 0, 1, ... below x's rank.
Ints all_axes(Value x);
/// How many elements a reduction over `axes` folds into one, as a 0-d int64.
Value count_along(Value x, const Ints& axes);
/// (sum |x|^p)^(1/p). For p = 0 it is the number of elements that are not 0; for infinite p, the limit.
Value vector_norm(Value x, double p, const Ints& axes, bool keep_axes);
/// The sum of squared distances from the mean, over the number of elements less `correction`.
Value variance(Value x, const Ints& axes, double correction, bool keep_axes);
/// log(sum(exp(x))), without overflow.
Value log_sum_exp(Value x, const Ints& axes, bool keep_axes);

}  // namespace sampan
