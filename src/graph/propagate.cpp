#include "graph/propagate.h"

#include <algorithm>

#include "core/memory.h"
#include "kernels/dispatch.h"

namespace sampan {
namespace {

/// Enough elements for any list of sizes, and too few to slow a plan.
constexpr int64_t few = 256;

bool is_worth_evaluating(const Op& op, std::span<const Type* const> inputs, const Types& outputs) {
  if (op.is_random() || !(op.can_run() || op.can_view())) return false;
  for (const Type* input : inputs) {
    if (input->present && (!input->value.defined() || input->shape.count() > few)) return false;
  }
  return std::all_of(outputs.begin(), outputs.end(), [](const Type& output) {
    return !output.value.defined() && output.is_sized() && output.shape.count() <= few;
  });
}

}  // namespace

Types propagate(const Op& op, std::span<const Type* const> inputs) {
  Types outputs = op.infer(Inputs(inputs));
  for (Type& output : outputs) {
    output.shape.count();  // Refuses a shape past the limit.
    const Ints& known = output.partial;
    if (output.dtype == DType::i64 && !output.value.defined() && !known.empty() &&
        std::find(known.begin(), known.end(), unknown_int) == known.end()) {
      output.value = ints_tensor(known).reshaped(output.shape);
    }
  }
  if (!is_worth_evaluating(op, inputs, outputs)) return outputs;

  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Type* input : inputs) tensors.push_back(input->value);
  // Temporaries are small too, unless an attribute is absurd. The limit of 16 MiB ends such an op early.
  Context context(std::make_shared<Memory>(nullptr, size_t{1} << 24), kernels::baseline());
  try {
    const std::vector<Tensor> results = evaluate(op, tensors, context);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i].value = results[i].dense();
  } catch (const Error&) {
    // The op may stand in a branch that is never taken. If it does run, it fails then.
  }
  return outputs;
}

}  // namespace sampan
