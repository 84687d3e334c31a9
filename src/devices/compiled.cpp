#include "devices/compiled.h"

#include <algorithm>

#include "devices/digest.h"
#include "ops/infer.h"

namespace sampan::devices {

Compiled::Compiled(std::shared_ptr<Device> device, std::unique_ptr<Listing> sized, const Listing& general,
                   uint64_t subgraph_id, const std::string& general_key)
    : device_(std::move(device)), sized_(std::move(sized)) {
  if (sized_->has_empty_tensor() || sized_->table().output_count == 0) return;
  objection_ = sized_->objection();
  if (!objection_.empty()) return;
  find_indices();
  job_ = {&sized_->table(), &general.table(), subgraph_id, nullptr, nullptr};
  if (device_->has_cache()) {
    key_ = Digest().add(general_key).add(sized_->digest(false)).hex();
    job_.key = key_.c_str();
    job_.general_key = general_key.c_str();
  }
  objection_ = device_->compile(job_, program_).value_or("");
}

Compiled::~Compiled() {
  if (program_) device_->release(program_);
}

void Compiled::Index::check(const Tensor& indices) const {
  try {
    for (const int64_t index : to_ints(indices)) {
      require(wraps || index >= 0, "index {} is negative", index);
      wrap_index(index, size);
    }
  } catch (...) {
    rethrow_at(origin, Phase::run);
  }
}

// A device need not report an index out of range, so those that can be seen from here are checked here.
void Compiled::find_indices() {
  const sampan_dev_graph& graph = sized_->table();
  // For each tensor, the one that it is a reshaping of.
  std::vector<int32_t> source(graph.tensor_count);
  for (int32_t id = 0; id < graph.tensor_count; ++id) source[id] = id;
  for (const sampan_dev_node* node : std::span(graph.nodes, graph.node_count)) {
    const std::string_view op = node->op;
    if (op == "reshape") source[node->outputs[0]] = source[node->inputs[0]];
    if (op != "gather") continue;
    const int32_t id = source[node->inputs[1]];
    const sampan_dev_tensor& indices = *graph.tensors[id];
    // In the order in which `describe` lists them.
    const int64_t axis = *node->attributes[0]->integers, wraps = *node->attributes[1]->integers;
    const auto input = std::find(graph.inputs, graph.inputs + graph.input_count, id) - graph.inputs;
    const Index index{static_cast<int>(input), graph.tensors[node->inputs[0]]->sizes[axis], wraps != 0,
                      node->origin};
    if (indices.role == SAMPAN_DEV_INPUT) indices_.push_back(index);
    if (indices.data)
      index.check(Tensor::borrow(static_cast<DType>(indices.dtype),
                                 Shape(std::span(indices.sizes, indices.rank)), indices.data));
  }
}

void Compiled::run(std::span<const Tensor* const> inputs, std::span<const Tensor* const> outputs) const {
  for (const Index& index : indices_) index.check(*inputs[index.input]);
  std::vector<void*> memory;
  memory.reserve(inputs.size() + outputs.size());
  for (const Tensor* tensor : inputs) memory.push_back(tensor->raw());
  for (const Tensor* tensor : outputs) memory.push_back(tensor->raw());
  device_->run(program_, memory.data(), memory.data() + inputs.size());
}

}  // namespace sampan::devices
