#include "ops/fused/functions.h"

namespace sampan::fused {

using kernels::Function;

std::optional<Step> unary_step(const Unary& f) {
  const auto a = static_cast<float>(f.a), b = static_cast<float>(f.b);
  switch (f.kind) {
    case Unary::affine: return Step{Function::affine, a, b};
    case Unary::relu: return Step{Function::clamp, 0, std::numeric_limits<float>::infinity()};
    case Unary::clamp: return Step{Function::clamp, a, b};
    case Unary::leaky_relu: return Step{Function::leaky_relu, a};
    case Unary::hard_sigmoid: return Step{Function::hard_sigmoid, a, b};
    case Unary::hard_swish: return Step{Function::hard_swish, a, b};
    case Unary::sigmoid: return Step{Function::sigmoid};
    case Unary::silu: return Step{Function::silu};
    case Unary::gelu: return Step{Function::gelu};
    case Unary::gelu_tanh: return Step{Function::gelu_tanh};
    case Unary::tanh: return Step{Function::tanh};
    case Unary::erf: return Step{Function::erf};
    case Unary::exp: return Step{Function::exp};
    case Unary::sqrt: return Step{Function::sqrt};
    case Unary::rsqrt: return Step{Function::rsqrt};
    case Unary::abs: return Step{Function::abs};
    case Unary::reciprocal: return Step{Function::reciprocal};
    case Unary::square: return Step{Function::square};
    default: return std::nullopt;
  }
}

std::optional<Function> binary_function(Binary::Kind kind, bool is_left) {
  switch (kind) {
    case Binary::add: return Function::add;
    case Binary::subtract: return is_left ? Function::subtract : Function::subtract_from;
    case Binary::multiply: return Function::multiply;
    case Binary::divide: return is_left ? Function::divide : Function::divide_into;
    case Binary::maximum: return Function::maximum;
    case Binary::minimum: return Function::minimum;
    case Binary::prelu: return is_left ? std::optional(Function::prelu) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace sampan::fused
