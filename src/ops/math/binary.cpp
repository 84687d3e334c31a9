#include <cmath>

#include "ops/math/elementwise.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {
namespace {

constexpr const char* kind_names[] = {
    "add",   "subtract",     "multiply",  "divide",     "maximum",     "minimum",      "prelu",
    "power", "floor_divide", "remainder", "atan2",      "bitwise_and", "bitwise_or",   "bitwise_xor",
    "equal", "not_equal",    "less",      "less_equal", "greater",     "greater_equal"};
static_assert(std::size(kind_names) == Binary::greater_equal + 1);

bool takes(Binary::Kind kind, DType dtype) {
  if (kind == Binary::atan2 || kind == Binary::prelu) return is_float(dtype);
  return kind < Binary::bitwise_and || kind > Binary::bitwise_xor || !is_float(dtype);
}

template <class T>
T quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    require(y != 0, "an integer is divided by zero");
    if (y == -1) return static_cast<T>(-Wrapping<T>(x));
  }
  return x / y;
}

// What is left by a division that truncates.
template <class T>
T left_over(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(Wrapping<T>(x) - Wrapping<T>(quotient(x, y)) * Wrapping<T>(y));
  } else {
    return std::fmod(x, y);
  }
}

template <class T>
T floor_remainder(T x, T y) {
  const T rest = left_over(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

template <class T>
T floor_quotient(T x, T y) {
  const T rest = left_over(x, y);
  const T borrow = rest != 0 && (rest < 0) != (y < 0);
  if constexpr (std::is_integral_v<T>) {
    return quotient(x, y) - borrow;
  } else {
    // floor(x / y) would be one too many when the quotient rounds up to a whole number.
    return y == 0 ? x / y : std::round((x - rest) / y) - borrow;
  }
}

template <class T>
T raised(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    if (y < 0) return x == 1 || x == -1 ? (y % 2 ? x : 1) : 0;
    Wrapping<T> result = 1;
    for (Wrapping<T> base = x; y > 0; y /= 2, base *= base) result *= y % 2 ? base : 1;
    return static_cast<T>(result);
  } else {
    return y == 2 ? x * x : std::pow(x, y);
  }
}

using Kernel = void (*)(const Run&, void*, const void*, const void*);

// `cheap` functions also get loops that the compiler can vectorize.
template <class T, bool cheap, class F>
Kernel kernel_of(F) {
  return [](const Run& run, void* out, const void* left, const void* right) {
    constexpr F f;
    auto* __restrict z = static_cast<decltype(f(T{}, T{}))*>(out) + run.start[0];
    const T* x = static_cast<const T*>(left) + run.start[1];
    const T* y = static_cast<const T*>(right) + run.start[2];
    const int64_t count = run.count, dz = run.step[0], dx = run.step[1], dy = run.step[2];
    if (cheap && dz == 1 && dx == 1 && dy == 1) {
      for (int64_t i = 0; i < count; ++i) z[i] = f(x[i], y[i]);
    } else if (cheap && dz == 1 && dx == 1 && dy == 0) {
      for (int64_t i = 0; i < count; ++i) z[i] = f(x[i], *y);
    } else {
      for (int64_t i = 0; i < count; ++i) z[i * dz] = f(x[i * dx], y[i * dy]);
    }
  };
}

template <class T>
Kernel kernel_for(Binary::Kind kind) {
  using W = Wrapping<T>;
  constexpr bool hot = sizeof(T) == 4;
  switch (kind) {
    case Binary::add: return kernel_of<T, hot>([](T x, T y) { return T(W(x) + W(y)); });
    case Binary::subtract: return kernel_of<T, hot>([](T x, T y) { return T(W(x) - W(y)); });
    case Binary::multiply: return kernel_of<T, hot>([](T x, T y) { return T(W(x) * W(y)); });
    case Binary::divide: return kernel_of<T, false>([](T x, T y) { return quotient(x, y); });
    case Binary::maximum: return kernel_of<T, hot>([](T x, T y) { return x > y || std::isnan(x) ? x : y; });
    case Binary::minimum: return kernel_of<T, hot>([](T x, T y) { return x < y || std::isnan(x) ? x : y; });
    case Binary::power: return kernel_of<T, false>([](T x, T y) { return raised(x, y); });
    case Binary::floor_divide: return kernel_of<T, false>([](T x, T y) { return floor_quotient(x, y); });
    case Binary::remainder: return kernel_of<T, false>([](T x, T y) { return floor_remainder(x, y); });
    case Binary::equal: return kernel_of<T, hot>([](T x, T y) { return x == y; });
    case Binary::not_equal: return kernel_of<T, hot>([](T x, T y) { return x != y; });
    case Binary::less: return kernel_of<T, hot>([](T x, T y) { return x < y; });
    case Binary::less_equal: return kernel_of<T, hot>([](T x, T y) { return x <= y; });
    case Binary::greater: return kernel_of<T, hot>([](T x, T y) { return x > y; });
    case Binary::greater_equal: return kernel_of<T, hot>([](T x, T y) { return x >= y; });
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    if (kind == Binary::bitwise_and) return kernel_of<T, hot>([](T x, T y) { return x & y; });
    if (kind == Binary::bitwise_or) return kernel_of<T, hot>([](T x, T y) { return x | y; });
    return kernel_of<T, hot>([](T x, T y) { return x ^ y; });
  } else {
    if (kind == Binary::prelu) return kernel_of<T, false>([](T x, T y) { return x > 0 ? x : x * y; });
    return kernel_of<T, false>([](T x, T y) { return std::atan2(x, y); });
  }
}

}  // namespace

Types Binary::infer(Inputs in) const {
  const Type &x = in[0], &y = in[1];
  require(x.dtype == y.dtype, "{} needs operands of one dtype, but got {} and {}", kind_names[kind], x, y);
  require(takes(kind, x.dtype), "{} is not defined for {}", kind_names[kind], x.dtype);
  return {{kind >= equal ? DType::boolean : x.dtype, broadcast(x.shape, y.shape)}};
}

void Binary::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor x = widened(context, call.input(0)), y = widened(context, call.input(1));
  const Tensor z = workpiece(context, call.output(), kind >= equal ? DType::boolean : x.dtype());
  Kernel kernel = nullptr;
  visit_wide(x.dtype(), [&]<class T>(T) { kernel = kernel_for<T>(kind); });
  for_each_run(context, {&z, &x, &y}, [&](const Run& run) { kernel(run, z.raw(), x.raw(), y.raw()); });
  convert_elements(context, z, call.output());
}

std::string Binary::describe() const { return kind_names[kind]; }

}  // namespace sampan
