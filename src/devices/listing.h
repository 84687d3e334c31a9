#pragma once

#include <sampan/device.h>

#include "devices/describe.h"
#include "graph/graph.h"

namespace sampan::devices {

/// For each value, whether the shapes and the constants decide it. Devices never see the nodes that make such
/// values: Sampan computes them. The `parameters` that are such values are listed by id.
std::vector<bool> derived_values(const Graph& graph, const std::vector<int>& parameters = {});

/// Whether the node turns a constant into float32.
bool is_weight_dequantize(const Graph& graph, const Node& node);

/// `describe` for a node whose values have the types `types`, by id; or with none, those of the graph.
Description describe(const Graph& graph, const Node& node, const Types& types = {});

/// The name that devices have for a node's op, or else its own.
std::string op_name(const Graph& graph, const Node& node);

/// A graph in the ABI's form, and all that it points to.
class Listing {
 public:
  /// Lists the nodes whose results are not derived. `types` has each value's type and, unless the listing is
  /// `general`, each derived value's elements. Weights get ids that no other subgraph's have.
  Listing(const Graph& graph, const Types& types, const std::vector<bool>& derived, bool general,
          uint64_t subgraph_id);
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  const sampan_dev_graph& table() const { return table_; }
  /// The graph's values that are the listing's inputs, and its outputs.
  const std::vector<int>& input_values() const { return input_values_; }
  const std::vector<int>& output_values() const { return output_values_; }

  /// Why no device may be given this graph, or nothing.
  const std::string& objection() const { return objection_; }
  bool has_empty_tensor() const { return has_empty_tensor_; }
  /// Of all that a device can see, but for the nodes' origins, and for the weights unless `with_weights`.
  std::string digest(bool with_weights) const;

 private:
  struct Item {
    sampan_dev_tensor table;
    Shape shape;
    Tensor elements;
  };
  struct Entry {
    sampan_dev_node table{};
    Description description;
    std::string origin;
    std::vector<int32_t> inputs{}, outputs{};
    std::vector<sampan_dev_attribute> attributes{};
    std::vector<const sampan_dev_attribute*> attribute_pointers{};
  };

  int32_t add_tensor(const Type& type, sampan_dev_role role, bool has_data, uint64_t weight_id);
  void finish_node(Entry& entry);

  std::deque<Item> items_;
  std::deque<Entry> entries_;
  std::vector<const sampan_dev_tensor*> tensors_;
  std::vector<const sampan_dev_node*> nodes_;
  std::vector<int32_t> inputs_, outputs_;
  std::vector<int> input_values_, output_values_;
  sampan_dev_graph table_{};
  std::string objection_;
  bool has_empty_tensor_ = false;
};

}  // namespace sampan::devices
