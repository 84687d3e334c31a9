// Ops that compute each element from the elements at the same place. Inputs broadcast as in NumPy and have
// one dtype. Integer arithmetic wraps, and integer division by zero is an error.
#pragma once

#include "ops/op.h"

namespace sampan {

/// y = f(x), with up to two parameters. unary.cpp has the formulas.
struct Unary {
  enum Kind : uint8_t {
    affine,        // x * a + b, for floats
    relu,          // max(x, 0)
    clamp,         // min(max(x, a), b)
    leaky_relu,    // x if x > 0, else x * a
    hard_sigmoid,  // clamp(x * a + b, 0, 1)
    hard_swish,    // x * clamp(x * a + b, 0, 1)
    sigmoid,
    silu,  // x * sigmoid(x)
    gelu,  // by erf
    gelu_tanh,
    tanh,
    erf,
    exp,
    sqrt,
    rsqrt,
    abs,
    negate,
    reciprocal,
    square,
    // The kinds above have vector kernels for float32.
    log,
    log1p,
    expm1,
    sin,
    cos,
    tan,
    asin,
    acos,
    atan,
    sinh,
    cosh,
    asinh,
    acosh,
    atanh,
    lgamma,
    // The kinds below, and relu, clamp, abs, negate and square, take integers too.
    floor,
    ceil,
    round,       // halves away from zero
    round_even,  // halves to even
    trunc,
    sign,
    bitwise_not,  // on booleans, logical
  };
  static constexpr const char* name = "unary";
  Kind kind = relu;
  double a = 0, b = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  std::string describe() const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// z = f(x, y). Comparisons give booleans. binary.cpp has the formulas.
struct Binary {
  enum Kind : uint8_t {
    add,
    subtract,
    multiply,
    divide,  // integers truncate
    maximum,
    minimum,
    prelu,  // x if x > 0, else x * y
    // The kinds above have vector kernels for float32.
    power,
    floor_divide,
    remainder,  // takes the divisor's sign
    atan2,
    bitwise_and,  // on booleans, logical
    bitwise_or,
    bitwise_xor,
    equal,
    not_equal,
    less,
    less_equal,
    greater,
    greater_equal,
  };
  static constexpr const char* name = "binary";
  Kind kind = add;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  std::string describe() const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// Converts between any two dtypes, the 16-bit floats included.
struct Cast {
  static constexpr const char* name = "cast";
  DType to = DType::f32;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

/// (condition, x, y): x where the condition holds, else y.
struct Where {
  static constexpr const char* name = "where";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

Value unary(Unary::Kind kind, Value x, double a = 0, double b = 0);
Value binary(Binary::Kind kind, Value x, Value y);
/// `x` itself if it has the dtype.
Value cast(Value x, DType dtype);
Value where(Value condition, Value x, Value y);
/// A 0-d constant of `like`'s dtype.
Value scalar_like(Value like, double value);

Value operator+(Value x, Value y);
Value operator-(Value x, Value y);
Value operator*(Value x, Value y);
Value operator/(Value x, Value y);
Value operator-(Value x);
inline Value operator+(Value x, double y) { return x + scalar_like(x, y); }
inline Value operator-(Value x, double y) { return x - scalar_like(x, y); }
inline Value operator-(double x, Value y) { return scalar_like(y, x) - y; }
inline Value operator*(Value x, double y) { return x * scalar_like(x, y); }
inline Value operator/(Value x, double y) { return x / scalar_like(x, y); }

}  // namespace sampan
