// The elementwise ops, each with its formula in OpenCL C. Kernels know one by its place in its table.
#pragma once

#include <string_view>

namespace sampan::backend::opencl {

struct Function {
  std::string_view op, formula;
  /// Its code is long and models seldom need it, so only one kernel has it.
  bool is_rare = false;
};

/// Of float4 values: the operands x and y, the attributes a and b, and for `where` the operands p and q.
inline constexpr Function float_functions[] = {
    {"affine", "x * a + b"},
    {"relu", "x < 0.f ? (float4)(0) : x"},
    {"clamp", "between(x, a, b)"},
    {"leaky_relu", "x > 0.f ? x : x * a"},
    {"hard_sigmoid", "between(x * a + b, 0, 1)"},
    {"hard_swish", "x * between(x * a + b, 0, 1)"},
    {"sigmoid", "1.f / (1.f + exp(-x))"},
    {"silu", "x / (1.f + exp(-x))"},
    {"gelu", "0.5f * x * (1.f + erf(x * M_SQRT1_2_F))"},
    {"gelu_tanh", "x / (1.f + exp(-1.59576912f * (x + 0.044715f * x * x * x)))"},
    // Drivers that divide exponentials give NaN for a large x. At 10, tanh has rounded to 1.
    {"tanh", "tanh(between(x, -10, 10))"},
    {"exp", "exp(x)"},
    {"sqrt", "sqrt(x)"},
    {"rsqrt", "rsqrt(x)"},
    {"square", "x * x"},
    {"reciprocal", "1.f / x"},
    {"abs", "fabs(x)"},
    {"negate", "-x"},
    {"round", "round(x)"},
    {"round_even", "rint(x)"},
    {"add", "x + y"},
    {"subtract", "x - y"},
    {"multiply", "x * y"},
    {"divide", "x / y"},
    {"maximum", "((x > y) | (x != x)) ? x : y"},
    {"minimum", "((x < y) | (x != x)) ? x : y"},
    {"prelu", "x > 0.f ? x : x * y"},
    {"equal", "truth(x == y)"},
    {"not_equal", "truth(x != y)"},
    {"less", "truth(x < y)"},
    {"less_equal", "truth(x <= y)"},
    {"greater", "truth(x > y)"},
    {"greater_equal", "truth(x >= y)"},
    {"where", "x != 0.f ? p : q"},
    // Booleans are 0 and 1.
    {"bitwise_not", "1.f - x"},
    {"bitwise_and", "x * y"},
    {"bitwise_or", "fmax(x, y)"},
    {"bitwise_xor", "fabs(x - y)"},
    // A cast to integers from a to b.
    {"saturate", "x != x ? (float4)(0) : between(trunc(x), a, b)"},
    {"erf", "erf(x)", true},
    {"lgamma", "lgamma(x)", true},
    {"expm1", "expm1(x)", true},
    {"log", "log(x)", true},
    {"log1p", "log1p(x)", true},
    {"sign", "x != x ? x : truth(x > 0.f) - truth(x < 0.f)", true},
    {"sin", "sin(x)", true},
    {"cos", "cos(x)", true},
    {"tan", "tan(x)", true},
    {"asin", "asin(x)", true},
    {"acos", "acos(x)", true},
    {"atan", "atan(x)", true},
    {"sinh", "sinh(x)", true},
    {"cosh", "cosh(x)", true},
    {"asinh", "asinh(x)", true},
    {"acosh", "acosh(x)", true},
    {"atanh", "atanh(x)", true},
    {"floor", "floor(x)", true},
    {"ceil", "ceil(x)", true},
    {"trunc", "trunc(x)", true},
    {"power", "y == 2.f ? x * x : pow(x, y)", true},
    {"atan2", "atan2(x, y)", true},
    {"remainder", "fmod(x, y) + (borrows(x, y) ? y : (float4)(0))", true},
    {"floor_divide", "y == 0.f ? x / y : round((x - fmod(x, y)) / y) - truth(borrows(x, y))", true},
};

/// Of the longs x and y. Division is left to the CPU, which reports a divisor of 0.
inline constexpr Function integer_functions[] = {
    {"copy", "x"},
    {"add", "(ulong)x + y"},
    {"subtract", "(ulong)x - y"},
    {"multiply", "(ulong)x * y"},
    {"maximum", "max(x, y)"},
    {"minimum", "min(x, y)"},
    {"equal", "x == y"},
    {"not_equal", "x != y"},
    {"less", "x < y"},
    {"less_equal", "x <= y"},
    {"greater", "x > y"},
    {"greater_equal", "x >= y"},
};

/// The place of `op` in a table, or -1.
template <size_t size>
constexpr int place_in(const Function (&table)[size], std::string_view op) {
  for (size_t i = 0; i < size; ++i) {
    if (table[i].op == op) return static_cast<int>(i);
  }
  return -1;
}

}  // namespace sampan::backend::opencl
