#include <cmath>
#include <numbers>

#include "ops/math/elementwise.h"
#include "ops/widen.h"

namespace sampan {
namespace {

constexpr const char* kind_names[] = {
    "affine", "relu",  "clamp",      "leaky_relu", "hard_sigmoid", "hard_swish", "sigmoid",
    "silu",   "gelu",  "gelu_tanh",  "tanh",       "erf",          "exp",        "sqrt",
    "rsqrt",  "abs",   "negate",     "reciprocal", "square",       "log",        "log1p",
    "expm1",  "sin",   "cos",        "tan",        "asin",         "acos",       "atan",
    "sinh",   "cosh",  "asinh",      "acosh",      "atanh",        "lgamma",     "floor",
    "ceil",   "round", "round_even", "trunc",      "sign",         "bitwise_not"};
static_assert(std::size(kind_names) == Unary::bitwise_not + 1);

bool takes(Unary::Kind kind, DType dtype) {
  switch (kind) {
    case Unary::bitwise_not: return !is_float(dtype);
    case Unary::relu:
    case Unary::clamp:
    case Unary::abs:
    case Unary::negate:
    case Unary::square: return true;
    default: return kind >= Unary::floor || is_float(dtype);
  }
}

// Written so that NaN passes through.
template <class T>
T clamped(T x, T low, T high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

// std::lgamma writes the global `signgam`, which threads would race for.
template <class T>
T log_gamma(T x) {
#if defined(_WIN32) || defined(__APPLE__)  // They lack or hide lgamma_r.
  return static_cast<T>(std::lgamma(double{x}));
#else
  int sign = 0;
  return static_cast<T>(::lgamma_r(x, &sign));
#endif
}

template <class T, class Map>
void map_floats(const Unary& op, const Map& map) {
  const T a = static_cast<T>(op.a), b = static_cast<T>(op.b), half = 0.5;
  constexpr T root_half = std::numbers::sqrt2_v<T> / 2;
  constexpr T root_two_over_pi = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  switch (op.kind) {
    case Unary::affine: return map([=](T x) { return x * a + b; });
    case Unary::leaky_relu: return map([=](T x) { return x > 0 ? x : x * a; });
    case Unary::hard_sigmoid: return map([=](T x) { return clamped<T>(x * a + b, 0, 1); });
    case Unary::hard_swish: return map([=](T x) { return x * clamped<T>(x * a + b, 0, 1); });
    case Unary::sigmoid: return map([](T x) { return 1 / (1 + std::exp(-x)); });
    case Unary::silu: return map([](T x) { return x / (1 + std::exp(-x)); });
    case Unary::gelu: return map([=](T x) { return half * x * (1 + std::erf(x * root_half)); });
    case Unary::gelu_tanh:
      return map(
          [=](T x) { return half * x * (1 + std::tanh(root_two_over_pi * (x + T(0.044715) * x * x * x))); });
    case Unary::tanh: return map([](T x) { return std::tanh(x); });
    case Unary::erf: return map([](T x) { return std::erf(x); });
    case Unary::exp: return map([](T x) { return std::exp(x); });
    case Unary::sqrt: return map([](T x) { return std::sqrt(x); });
    case Unary::rsqrt: return map([](T x) { return 1 / std::sqrt(x); });
    case Unary::abs: return map([](T x) { return std::abs(x); });
    case Unary::reciprocal: return map([](T x) { return 1 / x; });
    case Unary::log: return map([](T x) { return std::log(x); });
    case Unary::log1p: return map([](T x) { return std::log1p(x); });
    case Unary::expm1: return map([](T x) { return std::expm1(x); });
    case Unary::sin: return map([](T x) { return std::sin(x); });
    case Unary::cos: return map([](T x) { return std::cos(x); });
    case Unary::tan: return map([](T x) { return std::tan(x); });
    case Unary::asin: return map([](T x) { return std::asin(x); });
    case Unary::acos: return map([](T x) { return std::acos(x); });
    case Unary::atan: return map([](T x) { return std::atan(x); });
    case Unary::sinh: return map([](T x) { return std::sinh(x); });
    case Unary::cosh: return map([](T x) { return std::cosh(x); });
    case Unary::asinh: return map([](T x) { return std::asinh(x); });
    case Unary::acosh: return map([](T x) { return std::acosh(x); });
    case Unary::atanh: return map([](T x) { return std::atanh(x); });
    case Unary::lgamma: return map([](T x) { return log_gamma(x); });
    case Unary::floor: return map([](T x) { return std::floor(x); });
    case Unary::ceil: return map([](T x) { return std::ceil(x); });
    case Unary::round:
      // MinGW's std::round takes the float just below a half up.
      return map([](T x) {
        const T whole = std::trunc(x);
        return std::abs(x - whole) >= T{0.5} ? whole + std::copysign(T{1}, x) : whole;
      });
    case Unary::round_even: return map([](T x) { return std::nearbyint(x); });
    default: return map([](T x) { return std::trunc(x); });
  }
}

template <class T>
void map_range(const Unary& op, bool logical, const T* in, T* out, int64_t count) {
  using W = Wrapping<T>;
  const auto map = [=](auto f) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(f(in[i]));
  };
  switch (op.kind) {
    case Unary::relu: return map([](T x) { return x < 0 ? 0 : x; });
    case Unary::clamp:
      return map([low = convert<T>(op.a), high = convert<T>(op.b)](T x) { return clamped(x, low, high); });
    case Unary::negate: return map([](T x) { return -W(x); });
    case Unary::square: return map([](T x) { return W(x) * W(x); });
    case Unary::sign: return map([](T x) { return std::isnan(x) ? x : T((x > 0) - (x < 0)); });
    default: break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    map_floats<T>(op, map);
  } else if (op.kind == Unary::abs) {
    map([](T x) { return x < 0 ? -W(x) : W(x); });
  } else if (op.kind == Unary::bitwise_not) {
    map([mask = logical ? T{1} : ~T{0}](T x) { return x ^ mask; });
  } else {
    map([](T x) { return x; });  // Rounding leaves an integer as it is.
  }
}

}  // namespace

Types Unary::infer(Inputs in) const {
  require(takes(kind, in[0].dtype), "{} is not defined for {}", kind_names[kind], in[0].dtype);
  return {{in[0].dtype, in[0].shape}};
}

void Unary::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor x = widened(context, call.input(0)), y = workpiece(context, call.output(), x.dtype());
  const bool logical = call.output().dtype() == DType::boolean;
  const int64_t cost = kind <= hard_swish ? 2 : 16;
  context.parallel_ranges(x.count(), cost, [&](int64_t begin, int64_t end) {
    visit_wide(x.dtype(), [&]<class T>(T) {
      map_range(*this, logical, x.data<T>() + begin, y.data<T>() + begin, end - begin);
    });
  });
  convert_elements(context, y, call.output());
}

std::string Unary::describe() const {
  return a == 0 && b == 0 ? kind_names[kind] : text("{}({:g}, {:g})", kind_names[kind], a, b);
}

}  // namespace sampan
