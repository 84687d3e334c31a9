// Finding an op's arguments, and keeping track of those that were never asked for.
#include <algorithm>

#include "formats/import/site.h"

namespace sampan::formats {
namespace {

/// Attributes that choose a device or a kernel, serve training, or record what a quantizer measured.
bool is_harmless(std::string_view name) {
  constexpr std::string_view names[] = {"__@kernel_type_attr@__",
                                        "activation_bits",
                                        "bit_length",
                                        "chunk_id",
                                        "enable_int8",
                                        "exhaustive_search",
                                        "force_cpu",
                                        "inplace",
                                        "is_test",
                                        "mkldnn_data_type",
                                        "name",
                                        "onednn_data_type",
                                        "op_callstack",
                                        "op_dist_attr",
                                        "op_namescope",
                                        "op_role",
                                        "out_scale",
                                        "out_threshold",
                                        "persistable",
                                        "place",
                                        "place_type",
                                        "quantization_type",
                                        "quantize_weight_bits",
                                        "skip_quant",
                                        "stop_gradient",
                                        "struct_name",
                                        "use_cudnn",
                                        "use_mkldnn",
                                        "use_onednn",
                                        "use_quantizer",
                                        "weight_bits",
                                        "workspace_size_MB"};
  static_assert(std::ranges::is_sorted(names));
  // Such as "Input0_threshold".
  const auto measures_slot = [&](std::string_view suffix) {
    if (name.size() <= suffix.size() || !name.ends_with(suffix)) return false;
    const char last = name[name.size() - suffix.size() - 1];
    return last >= '0' && last <= '9';
  };
  return std::ranges::binary_search(names, name) || name.starts_with("Scale_") || name.ends_with("_fp16") ||
         name.ends_with(".min") || name.ends_with(".max") || name.ends_with("_quant_scale") ||
         measures_slot("_threshold") || measures_slot("_scale");
}

bool is_switched_off(const Attribute& attribute) {
  return (attribute.string.empty() || attribute.string == "AnyLayout") &&
         std::ranges::count(attribute.ints, 0) == std::ssize(attribute.ints) &&
         std::ranges::count(attribute.numbers, 0.0) == std::ssize(attribute.numbers);
}

}  // namespace

Site::State::State(Importer& importer, const Operation& operation, const Rule& rule,
                   const Signature& signature)
    : importer(importer),
      operation(operation),
      rule(rule),
      signature(signature),
      inputs_seen(operation.inputs.size()),
      attributes_seen(operation.attributes.size()) {}

Site::State::Found Site::State::find(std::string_view name) {
  const auto argument = std::ranges::find(signature.arguments, name, &Signature::Argument::name);
  const auto place = static_cast<size_t>(argument - signature.arguments.begin());
  const bool is_pir = importer.program().dialect == Dialect::pir;
  if (is_pir && place < signature.operand_count && place < operation.inputs.size() &&
      !operation.inputs[place].variables.empty()) {
    return {.slot = &operation.inputs[place]};
  }

  std::span<const std::string_view> spellings(&name, 1);
  if (argument != signature.arguments.end()) spellings = argument->spellings;
  Found empty;
  for (const std::string_view spelling : spellings) {
    for (size_t i = 0; i < operation.inputs.size() && !is_pir; ++i) {
      if (operation.inputs[i].name != spelling || operation.inputs[i].variables.empty()) continue;
      inputs_seen[i] = true;
      return {.slot = &operation.inputs[i]};
    }
    if (const Attribute* attribute = operation.attribute(spelling)) {
      attributes_seen[attribute - operation.attributes.data()] = true;
      if (attribute->size() > 0 || !attribute->string.empty()) return {.attribute = attribute};
      empty.attribute = attribute;
    }
  }
  return empty;
}

const std::vector<int>& Site::State::variables(std::string_view name) {
  const Slot* slot = find(name).slot;
  require(slot != nullptr, "the input \"{}\" is missing", name);
  return slot->variables;
}

const std::vector<Slot>& Site::State::all_inputs() {
  inputs_seen.assign(inputs_seen.size(), true);
  return operation.inputs;
}

const std::vector<int>& Site::State::output(int index) const {
  static const std::vector<int> none;
  if (importer.program().dialect == Dialect::pir) {
    return index < std::ssize(operation.outputs) ? operation.outputs[index].variables : none;
  }
  if (index >= std::ssize(signature.outputs)) return none;
  const auto found = std::ranges::find(operation.outputs, signature.outputs[index], &Slot::name);
  return found == operation.outputs.end() ? none : found->variables;
}

void Site::State::set_binding(int index, const Binding& binding) {
  for (const int variable : output(index)) {
    results[variable] = binding;
    offsets[variable] = binding.lod;
  }
}

void Site::State::commit() {
  Values inherited;
  for (size_t i = 0; i < signature.operand_count && inherited.empty(); ++i) {
    if (const Slot* slot = find(signature.arguments[i].name).slot)
      inherited = importer.peek(slot->variables[0]).lod;
  }
  for (auto& [variable, binding] : results) {
    const auto own = offsets.find(variable);
    if (binding.kind == Binding::tensor) binding.lod = own == offsets.end() ? inherited : own->second;
    importer.write(variable, std::move(binding));
  }
  for (const Slot& slot : operation.outputs) {
    for (const int variable : slot.variables) {
      if (!results.contains(variable)) importer.leave_unwritten(variable, operation);
    }
  }
}

std::vector<std::string> Site::State::unhonoured() const {
  std::vector<std::string> found;
  for (size_t i = 0; i < inputs_seen.size(); ++i) {
    const Slot& slot = operation.inputs[i];
    if (inputs_seen[i] || slot.variables.empty()) continue;
    if (slot.name.empty() && i >= signature.operand_count) found.push_back(text("operand {}", i));
    if (!slot.name.empty() && !signature.mentions(slot.name))
      found.push_back(text("the input {}", shown(slot.name)));
  }
  for (size_t i = 0; i < attributes_seen.size(); ++i) {
    const Attribute& attribute = operation.attributes[i];
    if (attributes_seen[i] || is_switched_off(attribute) || is_harmless(attribute.name)) continue;
    if (!signature.mentions(attribute.name)) found.push_back(text("the attribute {}", shown(attribute.name)));
  }
  return found;
}

}  // namespace sampan::formats
