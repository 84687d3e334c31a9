// The plug-in ABI's graph as C++ values, for the back ends in this folder.
#pragma once

#include <sampan/device.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace sampan::backend {

using Ints = std::vector<int64_t>;

/// What a back end throws. Any other exception counts as `SAMPAN_DEV_FAILED`.
struct Failure : std::runtime_error {
  Failure(sampan_dev_status code, const std::string& reason) : std::runtime_error(reason), status(code) {}
  sampan_dev_status status;
};

/// Not this op, or not these shapes; or, while a device opens, not this machine.
[[noreturn]] inline void decline(const std::string& reason) { throw Failure(SAMPAN_DEV_DECLINED, reason); }
inline void decline_unless(bool condition, const char* reason) {
  if (!condition) decline(reason);
}

/// The `mode` of a "pad".
enum Padding : uint8_t { pad_constant, pad_reflect, pad_replicate, pad_circular };

inline int64_t count_of(const Ints& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

constexpr size_t size_of(sampan_dev_dtype dtype) {
  constexpr size_t sizes[] = {1, 1, 1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[dtype];
}

struct Tensor {
  sampan_dev_dtype dtype = SAMPAN_DEV_F32;
  sampan_dev_role role = SAMPAN_DEV_COMPUTED;
  Ints sizes;
  const void* data = nullptr;
  uint64_t weight_id = 0;
  /// The index of the node that makes it, or -1; and of each node that reads it, once for each use.
  int producer = -1;
  std::vector<int> readers{};
  bool is_output = false;

  int rank() const { return static_cast<int>(sizes.size()); }
  bool is_sized() const { return std::ranges::count(sizes, SAMPAN_DEV_DYNAMIC) == 0; }
  /// Both need every size.
  int64_t count() const { return count_of(sizes); }
  size_t bytes() const { return static_cast<size_t>(count()) * size_of(dtype); }
  /// The node that is all that needs this tensor, or -1.
  int only_reader() const { return readers.size() == 1 && !is_output ? readers[0] : -1; }
};

struct Node {
  std::string op, origin;
  /// Indices of tensors; -1 is an input that was left out.
  std::vector<int> inputs, outputs;
  std::map<std::string, Ints> integer_lists{};
  std::map<std::string, std::vector<double>> real_lists{};

  const Ints& integers(const std::string& name) const { return integer_lists.at(name); }
  const std::vector<double>& reals(const std::string& name) const { return real_lists.at(name); }
  int64_t integer(const std::string& name) const { return integers(name).at(0); }
  float real(const std::string& name) const { return static_cast<float>(reals(name).at(0)); }
};

struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<int> inputs, outputs;

  explicit Graph(const sampan_dev_graph& graph)
      : inputs(graph.inputs, graph.inputs + graph.input_count),
        outputs(graph.outputs, graph.outputs + graph.output_count) {
    for (int i = 0; i < graph.tensor_count; ++i) {
      const sampan_dev_tensor& t = *graph.tensors[i];
      tensors.push_back({t.dtype, t.role, Ints(t.sizes, t.sizes + t.rank), t.data, t.weight_id});
    }
    for (const int id : outputs) tensors[id].is_output = true;
    for (int n = 0; n < graph.node_count; ++n) {
      const sampan_dev_node& from = *graph.nodes[n];
      Node& node = nodes.emplace_back(Node{from.op,
                                           from.origin,
                                           {from.inputs, from.inputs + from.input_count},
                                           {from.outputs, from.outputs + from.output_count}});
      for (int i = 0; i < from.attribute_count; ++i) {
        const sampan_dev_attribute& a = *from.attributes[i];
        if (a.reals) {
          node.real_lists[a.name].assign(a.reals, a.reals + a.count);
        } else {
          node.integer_lists[a.name].assign(a.integers, a.integers + a.count);
        }
      }
      for (const int id : node.outputs) tensors[id].producer = n;
      for (const int id : node.inputs) {
        if (id >= 0) tensors[id].readers.push_back(n);
      }
    }
  }

  const Tensor& input(const Node& node, int index = 0) const { return tensors[node.inputs[index]]; }
  const Tensor& output(const Node& node, int index = 0) const { return tensors[node.outputs[index]]; }
};

}  // namespace sampan::backend
