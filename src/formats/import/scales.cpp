#include "formats/import/scales.h"

#include "formats/import/site.h"
#include "ops/math/quantize.h"

namespace sampan::formats {
namespace {

std::vector<float> floats_of(const Attribute& attribute) {
  require(!attribute.numbers.empty(), "the attribute {} holds no scale", shown(attribute.name));
  return {attribute.numbers.begin(), attribute.numbers.end()};
}

/// The axis of a weight's output channels.
int channel_axis(std::string_view op, int rank) {
  if (op.ends_with("_transpose") && rank > 1) return 1;
  return op.find("conv") != std::string_view::npos ? 0 : rank - 1;
}

}  // namespace

Value decode_input(const Site& op, const Slot& slot, int variable, Value value) {
  const Operation& operation = op.state().operation;
  // Lite's converter can leave the integer weights of an int8 kernel stored as floats.
  const bool is_int8_weight = (slot.name == "Filter" || slot.name == "W") && LiteKernel(operation).is_int8();
  if (value.dtype() != DType::i8 && value.dtype() != DType::i16 && !is_int8_weight) return value;
  const Attribute* steps =
      operation.attribute(op.state().importer.program().variables[variable].name + "_quant_scale");
  if (!steps && op.flag("enable_int8")) steps = operation.attribute(std::string(slot.name) + "0_scale");
  if (!steps) return value;
  const Tensor tensor = floats_tensor(floats_of(*steps));
  const Value step = op.graph().constant(tensor.count() == 1 ? tensor.reshaped({}) : tensor);
  return apply_op(Dequantize{channel_axis(op.type(), value.rank())}, {value, step});
}

Value encode_output(const Site& op, Value value) {
  const Operation& operation = op.state().operation;
  const std::string_view alias = LiteKernel(operation).alias;
  if (alias != "int8_out" && alias != "int8out") return value;
  const Attribute* step = operation.attribute(std::string(op.state().signature.outputs[0]) + "0_scale");
  require(step != nullptr, "the int8 output has no scale");
  return quantize_as_lite(value, floats_of(*step)[0]);
}

Value quantize_as_lite(Value x, float step) {
  const Quantize quantize{.low = -127, .high = 127, .to_even = false};
  return apply_op(quantize, {x, x.builder->scalar(DType::f32, 1.0 / step)});
}

}  // namespace sampan::formats
