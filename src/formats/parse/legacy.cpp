#include "formats/parse/legacy.h"

#include <algorithm>

namespace sampan::formats {
namespace {

enum VariableKind : uint8_t { dense = 7, feed = 9, fetch = 10, tensor_array = 13, reader = 15, raw = 17 };

/// The versions above 1 that Paddle 3.3 has, or that an earlier release had.
constexpr std::pair<std::string_view, int64_t> op_versions[] = {
    {"allclose", 2},
    {"coalesce_tensor", 2},
    {"conv2d_transpose", 2},
    {"distribute_fpn_proposals", 2},
    {"fake_channel_wise_dequantize_max_abs", 2},
    {"fill_constant", 2},
    {"generate_proposal_labels", 2},
    {"generate_proposals", 2},
    {"moving_average_abs_max_scale", 2},
    {"roi_align", 3},
    {"roi_pool", 2},
    {"roll", 2},
    {"set_value", 4},
};

}  // namespace

void LegacyBuilder::open_block(int64_t parent) {
  Scope scope{.parent = -1, .depth = 0};
  if (!scopes_.empty()) {
    require<ModelError>(parent >= 0 && parent <= block(), "block {} has the parent {}", block() + 1, parent);
    scope = {.parent = static_cast<int>(parent), .depth = scopes_[parent].depth + 1};
  }
  require<UnsupportedError>(scope.depth <= max_nesting, "blocks are nested more than {} deep", max_nesting);
  require<UnsupportedError>(scopes_.size() < max_entries, "there are more than {} blocks", max_entries);
  scopes_.push_back(std::move(scope));
  program_.blocks.emplace_back();
}

void LegacyBuilder::declare(const Declaration& declaration) {
  // Paddle keeps all that is persistable in the outermost scope.
  if (declaration.persistable && scopes_[0].names.contains(declaration.name)) return;
  // Lite has one scope, and declares a variable again in each block that uses it.
  if (program_.is_lite && find(declaration.name)) return;
  const int id = program_.add_variable(std::string(declaration.name), block());
  scopes_.back().names[declaration.name] = id;

  Variable& variable = program_.variables[id];
  const int64_t kind = declaration.kind;
  variable.kind = kind == dense ? Variable::tensor : kind == tensor_array ? Variable::array : Variable::other;
  variable.stored = declaration.persistable && block() == 0 && kind != feed && kind != fetch &&
                    kind != reader && kind != raw;
  variable.declare(dtype_of_code(declaration.code), declaration.sizes);
  variable.lod_levels = static_cast<int>(std::clamp<int64_t>(declaration.lod_levels, 0, max_lod_levels));
}

void LegacyBuilder::add_variable(Slot& slot, std::string_view name) {
  if (name.empty() || name == "@EMPTY@") return;
  require<UnsupportedError>(slot.variables.size() < max_arguments, "a slot has more than {} variables",
                            max_arguments);
  std::optional<int> variable = find(name);
  if (!variable) variable = scopes_[0].names[name] = program_.add_variable(std::string(name), 0);
  slot.variables.push_back(*variable);
}

std::optional<int> LegacyBuilder::find(std::string_view name) const {
  for (int scope = block(); scope >= 0; scope = scopes_[scope].parent) {
    const auto& names = scopes_[scope].names;
    if (const auto found = names.find(name); found != names.end()) return found->second;
  }
  return std::nullopt;
}

void LegacyBuilder::add_operation(Operation operation) {
  require<ModelError>(!operation.type.empty(), "an op has no type");
  program_.add_operation(block(), std::move(operation));
}

void LegacyBuilder::note_version(std::string_view op, int64_t version) {
  const auto* found = std::ranges::find(op_versions, op, &std::pair<std::string_view, int64_t>::first);
  if (version > (found == std::end(op_versions) ? 1 : found->second)) program_.newer_ops.insert(op);
}

bool LegacyBuilder::is_bookkeeping(std::string_view attribute) {
  return attribute == "op_callstack" || attribute == "op_namescope" || attribute == "op_role" ||
         attribute == "op_role_var" || attribute == "op_device" || attribute == "with_quant_attr";
}

}  // namespace sampan::formats
