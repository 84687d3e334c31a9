#include "devices/pins.h"

#include <algorithm>

#include "devices/listing.h"
#include "formats/translate.h"
#include "graph/control.h"
#include "ops/fused/attention.h"
#include "ops/fused/resize_arg_max.h"
#include "ops/nn/best_class.h"

namespace sampan::devices {
namespace {

/// An origin reads `op 41 (conv2d "stage2.tmp_0")`, and a type may have a dialect and a dot before it.
bool names_origin(const std::string& name, std::string_view origin) {
  const size_t open = origin.find('(');
  if (open == std::string_view::npos) return false;
  const std::string_view type = origin.substr(open + 1, origin.find_first_of(" )", open) - open - 1);
  return type == name || type.substr(type.rfind('.') + 1) == name || origin.ends_with(text(" \"{}\")", name));
}

/// Whether the passes may have made `op` from one of this type, whose origin it then need not have.
bool names_part(const std::string& name, const Op& op) {
  if (op.name() == std::string_view("transpose")) return name == "transpose2";
  if (op.as<fused::Attention>())
    return name == "softmax" || name == "matmul" || name == "matmul_v2" || name == "scale";
  if (op.as<fused::ResizeArgMax>()) return name == "resize" || name == "arg_max";
  const auto* best = op.as<BestClass>();
  return best && (name == "arg_max" || (best->softmax && name == "softmax"));
}

bool names_node(const std::string& name, const Graph& graph, const Node& node) {
  if (name.empty()) return false;  // That is the name of every tensor that has none.
  return name == node.op.name() || names_origin(name, node.origin) || names_part(name, node.op) ||
         std::ranges::any_of(node.outputs, [&](int id) { return graph.name(id) == name; }) ||
         name == op_name(graph, node);
}

bool occurs(const std::string& name, const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return names_node(name, graph, node) ||
           std::ranges::any_of(blocks_of(node.op), [&](const auto& block) { return occurs(name, *block); });
  });
}

}  // namespace

bool is_type_of_op(const std::string& name) {
  using formats::Dialect;
  constexpr std::string_view own[] = {"attention",  "best_class",     "resize_arg_max", "resize",
                                      "conv",       "conv_transpose", "max_pool",       "average_pool",
                                      "hard_swish", "silu",           "gelu",           "affine"};
  return std::ranges::count(own, name) > 0 || std::ranges::count(supported_ops(Dialect::legacy), name) > 0 ||
         std::ranges::count(supported_ops(Dialect::pir), name) > 0;
}

std::vector<std::string> Pins::unmatched(const Graph& graph) const {
  std::vector<std::string> names = names_;
  std::erase_if(names, [&](const std::string& name) { return occurs(name, graph); });
  return names;
}

bool Pins::holds(const Graph& graph, const Node& node) const {
  return std::ranges::any_of(names_, [&](const std::string& name) { return names_node(name, graph, node); });
}

}  // namespace sampan::devices
