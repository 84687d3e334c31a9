#include <cmath>
#include <openvino/op/abs.hpp>
#include <openvino/op/acos.hpp>
#include <openvino/op/add.hpp>
#include <openvino/op/asin.hpp>
#include <openvino/op/atan.hpp>
#include <openvino/op/ceiling.hpp>
#include <openvino/op/clamp.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/cos.hpp>
#include <openvino/op/cosh.hpp>
#include <openvino/op/divide.hpp>
#include <openvino/op/equal.hpp>
#include <openvino/op/erf.hpp>
#include <openvino/op/exp.hpp>
#include <openvino/op/floor.hpp>
#include <openvino/op/gelu.hpp>
#include <openvino/op/greater.hpp>
#include <openvino/op/greater_eq.hpp>
#include <openvino/op/hsigmoid.hpp>
#include <openvino/op/hswish.hpp>
#include <openvino/op/less.hpp>
#include <openvino/op/less_eq.hpp>
#include <openvino/op/log.hpp>
#include <openvino/op/logical_and.hpp>
#include <openvino/op/logical_not.hpp>
#include <openvino/op/logical_or.hpp>
#include <openvino/op/logical_xor.hpp>
#include <openvino/op/maximum.hpp>
#include <openvino/op/minimum.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/negative.hpp>
#include <openvino/op/not_equal.hpp>
#include <openvino/op/power.hpp>
#include <openvino/op/prelu.hpp>
#include <openvino/op/relu.hpp>
#include <openvino/op/round.hpp>
#include <openvino/op/select.hpp>
#include <openvino/op/sigmoid.hpp>
#include <openvino/op/sign.hpp>
#include <openvino/op/sin.hpp>
#include <openvino/op/sinh.hpp>
#include <openvino/op/sqrt.hpp>
#include <openvino/op/subtract.hpp>
#include <openvino/op/swish.hpp>
#include <openvino/op/tan.hpp>
#include <openvino/op/tanh.hpp>

#include "openvino/translator.h"

namespace sampan::openvino {
namespace {

using namespace ov::op;
using Formula = Output (*)(const Node& node, const ov::OutputVector& in);

template <class Op, auto... attributes>
Output of_one(const Node& /*node*/, const ov::OutputVector& in) {
  return make<Op>(in[0], attributes...);
}

template <class Op>
Output of_two(const Node& /*node*/, const ov::OutputVector& in) {
  return make<Op>(in[0], in[1]);
}

Output affine(const Node& node, const ov::OutputVector& in) {
  const Output scaled = node.real("a") == 1 ? in[0] : make<v1::Multiply>(in[0], real(node.real("a")));
  return node.real("b") == 0 ? scaled : make<v1::Add>(scaled, real(node.real("b")));
}

bool is_usual_ramp(const Node& node) {
  return std::abs(node.real("a") * 6 - 1) < 1e-6f && node.real("b") == 0.5f;
}

Output hard_sigmoid(const Node& node, const ov::OutputVector& in) {
  return is_usual_ramp(node) ? make<v5::HSigmoid>(in[0]) : make<v0::Clamp>(affine(node, in), 0.0, 1.0);
}

Output hard_swish(const Node& node, const ov::OutputVector& in) {
  return is_usual_ramp(node) ? make<v4::HSwish>(in[0]) : make<v1::Multiply>(in[0], hard_sigmoid(node, in));
}

Output clamp(const Node& node, const ov::OutputVector& in) {
  const double low = node.real("a"), high = node.real("b");
  return low <= high && std::isfinite(low - high)
             ? make<v0::Clamp>(in[0], low, high)
             : make<v1::Minimum>(make<v1::Maximum>(in[0], real(low)), real(high));
}

Output truncated(const Output& x) {
  return make<v1::Multiply>(make<v0::Floor>(make<v0::Abs>(x)), make<v0::Sign>(x));
}

// OpenVINO's own op lets the slope broadcast to x, but not x to the slope.
Output prelu(const Node& /*node*/, const ov::OutputVector& in) {
  ov::PartialShape shape = in[0].get_partial_shape();
  const ov::PartialShape& slope = in[1].get_partial_shape();
  const bool fits = slope.is_static() && slope.size() == shape.size() && slope.size() > 0 &&
                    std::equal(slope.begin(), slope.end(), shape.begin(),
                               [](const auto& a, const auto& b) { return a == 1 || a == b; });
  return fits ? make<v0::PRelu>(in[0], in[1])
              : make<v1::Select>(make<v1::Greater>(in[0], real(0)), in[0], make<v1::Multiply>(in[0], in[1]));
}

const std::map<std::string_view, Formula>& formulas() {
  using In = const ov::OutputVector&;
  static const std::map<std::string_view, Formula> all = {
      {"affine", affine},
      {"clamp", clamp},
      {"hard_sigmoid", hard_sigmoid},
      {"hard_swish", hard_swish},
      {"leaky_relu", [](const Node& node, In in) { return make<v0::PRelu>(in[0], real(node.real("a"))); }},
      {"rsqrt", [](const Node&, In in) { return make<v1::Divide>(real(1), make<v0::Sqrt>(in[0])); }},
      {"reciprocal", [](const Node&, In in) { return make<v1::Divide>(real(1), in[0]); }},
      {"square", [](const Node&, In in) { return make<v1::Multiply>(in[0], in[0]); }},
      {"trunc", [](const Node&, In in) { return truncated(in[0]); }},
      {"where", [](const Node&, In in) { return make<v1::Select>(in[0], in[1], in[2]); }},
      {"relu", of_one<v0::Relu>},
      {"sigmoid", of_one<v0::Sigmoid>},
      {"silu", of_one<v4::Swish>},
      {"gelu", of_one<v7::Gelu, GeluApproximationMode::ERF>},
      {"gelu_tanh", of_one<v7::Gelu, GeluApproximationMode::TANH>},
      {"round", of_one<v5::Round, v5::Round::RoundMode::HALF_AWAY_FROM_ZERO>},
      {"round_even", of_one<v5::Round, v5::Round::RoundMode::HALF_TO_EVEN>},
      {"tanh", of_one<v0::Tanh>},
      {"erf", of_one<v0::Erf>},
      {"exp", of_one<v0::Exp>},
      {"log", of_one<v0::Log>},
      {"sqrt", of_one<v0::Sqrt>},
      {"abs", of_one<v0::Abs>},
      {"negate", of_one<v0::Negative>},
      {"sign", of_one<v0::Sign>},
      {"floor", of_one<v0::Floor>},
      {"ceil", of_one<v0::Ceiling>},
      {"sin", of_one<v0::Sin>},
      {"cos", of_one<v0::Cos>},
      {"tan", of_one<v0::Tan>},
      {"asin", of_one<v0::Asin>},
      {"acos", of_one<v0::Acos>},
      {"atan", of_one<v0::Atan>},
      {"sinh", of_one<v0::Sinh>},
      {"cosh", of_one<v0::Cosh>},
      {"bitwise_not", of_one<v1::LogicalNot>},
      {"prelu", prelu},
      {"add", of_two<v1::Add>},
      {"subtract", of_two<v1::Subtract>},
      {"multiply", of_two<v1::Multiply>},
      {"divide", of_two<v1::Divide>},
      {"maximum", of_two<v1::Maximum>},
      {"minimum", of_two<v1::Minimum>},
      {"power", of_two<v1::Power>},
      {"equal", of_two<v1::Equal>},
      {"not_equal", of_two<v1::NotEqual>},
      {"less", of_two<v1::Less>},
      {"less_equal", of_two<v1::LessEqual>},
      {"greater", of_two<v1::Greater>},
      {"greater_equal", of_two<v1::GreaterEqual>},
      {"bitwise_and", of_two<v1::LogicalAnd>},
      {"bitwise_or", of_two<v1::LogicalOr>},
      {"bitwise_xor", of_two<v1::LogicalXor>}};
  return all;
}

}  // namespace

bool Translator::is_elementwise(const Node& node) { return formulas().contains(node.op); }

void Translator::elementwise(const Node& node) {
  const Ints order = leading_order(node.inputs, graph_.output(node).rank());
  ov::OutputVector in;
  for (const int id : node.inputs) in.push_back(in_order(id, order));
  set(node, formulas().at(node.op)(node, in), order);
}

void Translator::cast(const Node& node) {
  const Value& x = values_[node.inputs[0]];
  const sampan_dev_dtype to = graph_.output(node).dtype;
  Output y = x.stored;
  if (to == SAMPAN_DEV_I8) y = truncated(make<v0::Clamp>(y, -128.0, 127.0));
  if (to == SAMPAN_DEV_U8) y = make<v0::Floor>(make<v0::Clamp>(y, 0.0, 255.0));
  set(node, to == SAMPAN_DEV_BOOL ? make<v1::NotEqual>(y, real(0)) : make<v0::Convert>(y, element_type(to)),
      x.order);
}

}  // namespace sampan::openvino
