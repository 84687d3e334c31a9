#include "openvino/pattern.h"

#include <bit>
#include <cmath>

namespace sampan::openvino {

bool widen(backend::Graph& pattern, const backend::Graph& graph) {
  bool has_changed = false;
  const auto merge = [&]<class T>(std::vector<T>& known, const std::vector<T>& seen, T unknown) {
    for (size_t i = 0; i < known.size(); ++i) {
      if (known[i] == seen[i] || known[i] == unknown || std::isnan(known[i])) continue;
      known[i] = unknown;
      has_changed = true;
    }
  };
  for (size_t id = 0; id < graph.tensors.size(); ++id)
    merge(pattern.tensors[id].sizes, graph.tensors[id].sizes, int64_t{SAMPAN_DEV_DYNAMIC});
  for (size_t n = 0; n < graph.nodes.size(); ++n) {
    for (auto& [name, list] : pattern.nodes[n].integer_lists)
      merge(list, graph.nodes[n].integers(name), int64_t{SAMPAN_DEV_UNKNOWN});
    for (auto& [name, list] : pattern.nodes[n].real_lists)
      merge(list, graph.nodes[n].reals(name), double{NAN});
  }
  return has_changed;
}

std::string numbers_of(const backend::Graph& pattern) {
  std::string all;
  const auto add = [&](const auto& list) {
    for (const auto number : list) (all += std::to_string(std::bit_cast<int64_t>(number))) += ' ';
  };
  for (const backend::Tensor& tensor : pattern.tensors) add(tensor.sizes);
  for (const backend::Node& node : pattern.nodes) {
    for (const auto& [name, list] : node.integer_lists) add(list);
    for (const auto& [name, list] : node.real_lists) add(list);
  }
  return all;
}

}  // namespace sampan::openvino
