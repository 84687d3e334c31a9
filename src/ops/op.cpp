#include "ops/op.h"

#include <algorithm>

namespace sampan {

const Type& Value::type() const {
  require(id >= 0, "an input is missing");
  return builder->type(id);
}

Values apply_all(const Op& op, const Values& inputs) {
  for (const Value& input : inputs) {
    if (input) return input.builder->apply(op, inputs);
  }
  fail("{} has no input", op.name());
}

Value apply_op(const Op& op, const Values& inputs) { return apply_all(op, inputs).at(0); }

std::vector<Tensor> evaluate(const Op& op, std::span<const Tensor> inputs, Context& context) {
  Types types;
  std::vector<const Type*> type_pointers;
  types.reserve(inputs.size());
  for (const Tensor& input : inputs) type_pointers.push_back(&types.emplace_back(Type::of(input)));
  const Types out = op.infer(Inputs(type_pointers));
  if (op.can_view()) return {op.view(Inputs(type_pointers))};
  require<UnsupportedError>(op.can_run(), "{} has no kernel", op.name());

  std::vector<const Tensor*> dense;
  for (Type& type : types) {
    if (type.present && !type.value.is_dense()) {
      Tensor copy = context.temporary(type.dtype, type.shape);
      copy_elements(type.value, copy);
      type.value = std::move(copy);
    }
    dense.push_back(&type.value);
  }
  std::vector<Tensor> outputs(out.size());
  std::vector<Tensor*> output_pointers;
  for (size_t i = 0; i < out.size(); ++i) {
    if (out[i].is_sized()) outputs[i] = context.temporary(out[i].dtype, out[i].shape);
    output_pointers.push_back(&outputs[i]);
  }
  if (std::any_of(out.begin(), out.end(), [](const Type& type) { return type.shape.count() != 0; })) {
    op.run(Call(context, dense, output_pointers));
  }
  return outputs;
}

}  // namespace sampan
