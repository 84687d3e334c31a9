// Writing a `.sampan` file. Nothing in it depends on addresses, the time or the order of a hash table.
#include <algorithm>
#include <unordered_map>

// It sets an option of protozero's, so it comes first.
#include "formats/protobuf.h"
//
#include <protozero/pbf_writer.hpp>

#include "formats/native/container.h"
#include "formats/native/messages.h"
#include "formats/native/native.h"
#include "formats/native/op_table.h"
#include "graph/control.h"

namespace sampan::formats::native {
namespace {

/// A message in the making. Unlike protozero's own nesting, this keeps a field that is empty.
class Draft {
 public:
  Draft& integer(uint32_t field, uint64_t value) {
    if (value != 0) writer().add_uint64(field, value);
    return *this;
  }
  Draft& bytes(uint32_t field, std::string_view value) {
    writer().add_bytes(field, value.data(), value.size());
    return *this;
  }
  Draft& message(uint32_t field, const Draft& inner) { return bytes(field, inner.bytes_); }
  Draft& ints(uint32_t field, std::span<const int64_t> values) {
    writer().add_packed_sint64(field, values.begin(), values.end());
    return *this;
  }
  protozero::pbf_writer writer() { return protozero::pbf_writer(bytes_); }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

Draft named(const std::string& name) {
  return name.empty() ? Draft() : Draft().bytes(field::value::name, name);
}

Draft described(const std::string& name, DType dtype, const Shape& shape) {
  return named(name).integer(field::value::dtype, code_of(dtype)).ints(field::value::shape, shape);
}

Draft described(const Port& port) {
  return described(port.name, port.dtype, port.shape)
      .integer(field::value::lod_levels, port.lod_levels)
      .ints(field::value::loose_axes, port.loose_axes);
}

Draft described(const Attribute& attribute) {
  Draft draft;
  draft.bytes(field::attribute::name, attribute.name);
  if (const auto* ints = std::get_if<Ints>(&attribute.value)) draft.ints(field::attribute::ints, *ints);
  if (const auto* words = std::get_if<std::string>(&attribute.value))
    draft.bytes(field::attribute::text, *words);
  if (const auto* number = std::get_if<double>(&attribute.value))
    draft.writer().add_double(field::attribute::number, *number);
  return draft;
}

/// For each value, whether a result depends on it.
std::vector<bool> needed_values(const Graph& graph) {
  std::vector<bool> needed(graph.value_count());
  for (const int id : graph.results()) needed[id] = true;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](int id) -> bool { return needed[id]; })) continue;
    for (const int id : node->outputs) needed[id] = true;
    for (const int id : node->inputs) {
      if (id >= 0) needed[id] = true;
    }
  }
  return needed;
}

class Writer {
 public:
  std::string write_model(const Network& network) {
    const Draft block = write_block(*network.graph);
    Draft model;
    for (const StoredOp* op : ops_) model.bytes(field::model::op, op->name);
    for (const auto& [dtype, shape, offset] : tensors_)
      model.message(field::model::tensor, described("", dtype, shape).integer(field::value::offset, offset));
    for (const Port& port : network.inputs) model.message(field::model::input, described(port));
    for (const Port& port : network.outputs) model.message(field::model::output, described(port));
    return model.message(field::model::block, block).integer(field::model::sparse, network.sparse).bytes();
  }

  const std::string& weights() const { return weights_; }

 private:
  struct Stored {
    DType dtype;
    Shape shape;
    size_t offset;
  };

  /// The index of a tensor with these elements. Equal ones are stored once.
  size_t store(const Tensor& tensor) {
    const Tensor dense = tensor.dense();
    const std::string_view bytes(static_cast<const char*>(dense.raw()), dense.bytes());
    const uint64_t key = checksum(bytes);
    for (auto [twin, end] = by_checksum_.equal_range(key); twin != end; ++twin) {
      const auto& [dtype, shape, offset] = tensors_[twin->second];
      if (dtype == dense.dtype() && shape == dense.shape() &&
          weights_.compare(offset, bytes.size(), bytes) == 0)
        return twin->second;
    }
    const size_t step = bytes.size() >= alignment ? alignment : size_of(dense.dtype());
    weights_.resize(round_up(std::ssize(weights_), static_cast<int64_t>(step)));
    tensors_.push_back({dense.dtype(), dense.shape(), weights_.size()});
    weights_ += bytes;
    return by_checksum_.emplace(key, tensors_.size() - 1)->second;
  }

  size_t index_of(const StoredOp& op) {
    if (std::ranges::count(ops_, &op) == 0) ops_.push_back(&op);
    return std::ranges::find(ops_, &op) - ops_.begin();
  }

  Draft write_block(const Graph& graph) {
    const std::vector<bool> needed = needed_values(graph);
    std::vector<uint64_t> numbers(graph.value_count());
    uint64_t last = 0;
    const auto add_values = [&](Draft& draft, uint32_t field, const std::vector<int>& ids) {
      std::vector<uint64_t> listed(ids.size());
      std::ranges::transform(ids, listed.begin(), [&](int id) { return id < 0 ? 0 : numbers[id]; });
      draft.writer().add_packed_uint64(field, listed.begin(), listed.end());
    };

    Draft block;
    for (const int id : graph.parameters()) {
      numbers[id] = ++last;
      block.message(field::block::parameter,
                    described(graph.name(id), graph.type(id).dtype, graph.type(id).shape));
    }
    for (int id = 0; id < graph.value_count(); ++id) {
      if (!graph.is_constant(id) || !needed[id]) continue;
      numbers[id] = ++last;
      block.message(field::block::constant,
                    named(graph.name(id)).integer(field::value::tensor, store(graph.type(id).value)));
    }
    for (const Node& node : graph.nodes()) {
      if (node.outputs.empty() || !needed[node.outputs[0]]) continue;
      const SavedOp saved = save(node.op);
      Draft draft;
      add_values(draft.integer(field::node::op, index_of(saved.entry)), field::node::inputs, node.inputs);
      for (const Attribute& attribute : saved.attributes)
        draft.message(field::node::attribute, described(attribute));
      for (const auto& inner : blocks_of(node.op)) draft.message(field::node::block, write_block(*inner));
      for (const int id : node.outputs) {
        numbers[id] = ++last;
        draft.bytes(field::node::output, graph.name(id));
      }
      block.message(field::block::node, draft.bytes(field::node::origin, node.origin));
    }
    add_values(block, field::block::results, graph.results());
    return block;
  }

  std::vector<const StoredOp*> ops_;
  std::vector<Stored> tensors_;
  std::unordered_multimap<uint64_t, size_t> by_checksum_;
  std::string weights_;
};

}  // namespace

std::string encode(const Network& network, const std::vector<SettingsFile>& settings) {
  Draft files;
  for (const SettingsFile& file : settings)
    files.message(field::settings::file,
                  Draft().bytes(field::file::name, file.name).bytes(field::file::contents, file.text));
  Writer writer;
  const std::string model = writer.write_model(network);
  return framed({files.bytes(), model, writer.weights()});
}

}  // namespace sampan::formats::native
