// Reading a `.sampan` file. Its nodes go through Graph::apply, which checks them as it does any others.
#include <algorithm>

#include "core/trimmed.h"
#include "core/utf8.h"
#include "formats/limits.h"
#include "formats/native/container.h"
#include "formats/native/messages.h"
#include "formats/native/native.h"
#include "formats/native/op_table.h"
#include "formats/protobuf.h"
#include "formats/words.h"
#include "graph/control.h"

namespace sampan::formats::native {
namespace {

namespace value = field::value;

constexpr const char* malformed = "the file is damaged: its {} is malformed";

[[noreturn]] void refuse_field(const Message& message, std::string_view of) {
  refuse_newer(text("field {} of {}", message.tag(), of));
}

Ints get_ints(Message& message) {
  const auto packed = message.get_packed_sint64();
  Ints ints;
  for (const int64_t value : packed) ints.push_back(value);
  return ints;
}

/// A `Value` message, which describes a tensor, a port, a parameter or a constant.
struct Described : Port {
  uint64_t offset = 0, tensor = 0;

  /// Each of those has only some `fields`. A later release may give it another, which must not be ignored.
  Described(Message message, std::string_view what, std::initializer_list<uint32_t> fields) {
    while (message.next()) {
      if (std::ranges::count(fields, message.tag()) == 0) refuse_field(message, what);
      switch (message.tag()) {
        case value::name: name = escaped(get_string(message)); break;
        case value::dtype: dtype = dtype_of(message.get_int64()); break;
        case value::shape: shape = checked_shape(get_ints(message)); break;
        case value::offset: offset = message.get_uint64(); break;
        case value::lod_levels: lod_levels = message.get_int32(); break;
        case value::loose_axes: loose_axes = get_ints(message); break;
        case value::tensor: tensor = message.get_uint64(); break;
        default: refuse_field(message, what);
      }
    }
  }
};

Attribute read_attribute(Message message) {
  Attribute attribute;
  while (message.next()) {
    switch (message.tag()) {
      case field::attribute::name: attribute.name = get_string(message); break;
      case field::attribute::ints: attribute.value = get_ints(message); break;
      case field::attribute::number: attribute.value = message.get_double(); break;
      case field::attribute::text: attribute.value = std::string(get_string(message)); break;
      default: refuse_field(message, "an attribute");
    }
  }
  return attribute;
}

/// `op`, which has no blocks yet, with these.
Op with_blocks(const Op& op, const std::vector<std::shared_ptr<Graph>>& blocks) {
  const size_t wanted = blocks_of(op).size();
  require<ModelError>(blocks.size() == wanted, "{} takes {} blocks, not {}", op.name(), wanted,
                      blocks.size());
  if (op.as<If>()) return If{blocks[0], blocks[1]};
  return op.as<While>() ? While{blocks[0]} : op;
}

/// Holds a network to what Network says of its graph.
void check_ports(const Network& network) {
  const Graph& graph = *network.graph;
  auto parameter = graph.parameters().begin();
  const auto takes = [&](DType dtype, int rank) {
    if (parameter == graph.parameters().end()) return false;
    const Type& type = graph.type(*parameter++);
    return type.dtype == dtype && type.shape == Shape(Ints(rank, Shape::dynamic));
  };
  for (const Port& port : network.inputs) {
    bool fits =
        takes(port.dtype, port.shape.rank()) && port.lod_levels >= 0 && port.lod_levels <= max_lod_levels;
    for (int level = 0; fits && level < port.lod_levels; ++level) fits = takes(DType::i64, 1);
    require<ModelError>(fits, "the graph does not take the input \"{}\"", shown(port.name));
    require<ModelError>(std::ranges::count(network.inputs, port.name, &Port::name) == 1,
                        "two inputs are named \"{}\"", shown(port.name));
  }
  require<ModelError>(parameter == graph.parameters().end(), "the graph takes more than the model's inputs");
  const auto is_given = [&](const Port& port, int result) {
    const Type& type = graph.type(result);
    const auto is_axis = [&](int64_t axis) { return axis >= 0 && axis < type.rank(); };
    return port.dtype == type.dtype &&
           (port.loose_axes.empty() ? port.shape.rank() == type.rank()
                                    : std::ranges::all_of(port.loose_axes, is_axis));
  };
  require<ModelError>(
      !network.outputs.empty() && std::ranges::equal(network.outputs, graph.results(), is_given),
      "the graph does not give the model's outputs");
}

class Reader {
 public:
  explicit Reader(const Source& weights) : weights_(weights) {}

  Network read_model(Message message) {
    read_ops(message);
    Network network{.format = text("Sampan version {}", version), .portable = true};
    while (message.next()) {
      switch (message.tag()) {
        case field::model::op: message.skip(); break;
        case field::model::tensor: add_tensor(message.get_message()); break;
        case field::model::input:
          add_port(network.inputs, message.get_message(), "an input", value::lod_levels);
          break;
        case field::model::output:
          add_port(network.outputs, message.get_message(), "an output", value::loose_axes);
          break;
        case field::model::block: network.graph = read_block(message.get_message(), 0); break;
        case field::model::sparse: network.sparse = message.get_uint64() != 0; break;
        default: refuse_field(message, "the model");
      }
    }
    require<ModelError>(network.graph != nullptr, "the file holds no graph");
    check_ports(network);
    return network;
  }

 private:
  void read_ops(Message message) {
    std::string unknown, left_out;
    while (message.next(field::model::op)) {
      require<ModelError>(ops_.size() < max_arguments, "there are more than {} kinds of op", max_arguments);
      const std::string_view name = get_string(message);
      const auto entry = std::ranges::find(stored_ops(), name, &StoredOp::name);
      const bool is_known = entry != stored_ops().end();
      if (!is_known || !entry->make) (is_known ? left_out : unknown) += text("\n  the op {}", shown(name));
      ops_.push_back(is_known ? &*entry : nullptr);
    }
    require<UnsupportedError>(unknown.empty(), "the model needs a newer release of Sampan, for:{}", unknown);
    if (!left_out.empty()) trimmed::refuse(left_out);
  }

  /// Counts tensors, values and blocks, each of which takes far more memory than its bytes in the file.
  void count(size_t values) {
    values_ += values;
    require<UnsupportedError>(values_ <= max_entries, "there are more than {} values and blocks",
                              max_entries);
  }

  void add_port(std::vector<Port>& ports, Message message, std::string_view what, uint32_t own_field) {
    require<UnsupportedError>(ports.size() < max_arguments, "there are more than {} inputs or outputs",
                              max_arguments);
    ports.push_back(Described(message, what, {value::name, value::dtype, value::shape, own_field}));
  }

  /// Tensors do not overlap, so a small file cannot stand for a large model.
  void add_tensor(Message message) {
    count(1);
    const Described tensor(message, "a tensor", {value::dtype, value::shape, value::offset});
    const Bytes all = weights_.bytes();
    const auto bytes = static_cast<uint64_t>(tensor.shape.count()) * size_of(tensor.dtype);
    require<ModelError>(tensor.shape.count() >= 0 && tensor.offset >= weights_end_ &&
                            tensor.offset <= all.size() && bytes <= all.size() - tensor.offset,
                        "tensor {}, {}{}, does not lie in the weights after the one before it",
                        tensors_.size(), tensor.dtype, tensor.shape);
    weights_end_ = tensor.offset + bytes;
    tensors_.push_back(weights_.tensor(tensor.dtype, tensor.shape, all.subspan(tensor.offset, bytes)));
  }

  /// `known` has the block's values so far, by their numbers in the file.
  static Values read_values(Message& message, const Values& known) {
    Values values;
    for (const uint64_t number : message.get_packed_uint64()) {
      require<ModelError>(number < known.size(), "value {} is read before anything gives it", number);
      values.push_back(known[number]);
    }
    return values;
  }

  std::shared_ptr<Graph> read_block(Message message, int depth) {
    require<UnsupportedError>(depth <= max_nesting, "blocks are nested more than {} deep", max_nesting);
    count(1);
    auto graph = std::make_shared<Graph>();
    Values known(1);  // Number 0 is an input that is left out.
    while (message.next()) {
      if (message.tag() == field::block::node) {
        read_node(message.get_message(), *graph, known, depth);
      } else if (message.tag() == field::block::results) {
        for (const Value result : read_values(message, known)) graph->add_result(result);
      } else if (message.tag() == field::block::parameter) {
        count(1);
        Described parameter(message.get_message(), "a parameter", {value::name, value::dtype, value::shape});
        known.push_back(graph->add_parameter({.dtype = parameter.dtype, .shape = parameter.shape}));
        graph->set_name(known.back(), std::move(parameter.name));
      } else if (message.tag() == field::block::constant) {
        count(1);
        Described constant(message.get_message(), "a constant", {value::name, value::tensor});
        require<ModelError>(constant.tensor < tensors_.size(), "there is no tensor {}", constant.tensor);
        known.push_back(graph->constant(tensors_[constant.tensor]));
        graph->set_name(known.back(), std::move(constant.name));
      } else {
        refuse_field(message, "a block");
      }
    }
    return graph;
  }

  /// Adds the node to `graph`, and its outputs to `known`.
  void read_node(Message message, Graph& graph, Values& known, int depth) {
    uint64_t index = 0;
    Values inputs;
    Attributes attributes;
    std::vector<std::shared_ptr<Graph>> blocks;
    std::vector<std::string_view> names;
    std::string origin;
    while (message.next()) {
      switch (message.tag()) {
        case field::node::op: index = message.get_uint64(); break;
        case field::node::inputs: inputs = read_values(message, known); break;
        case field::node::attribute: attributes.push_back(read_attribute(message.get_message())); break;
        case field::node::block: blocks.push_back(read_block(message.get_message(), depth + 1)); break;
        case field::node::output: names.push_back(get_string(message)); break;
        case field::node::origin: origin = escaped(get_string(message)); break;
        default: refuse_field(message, "a node");
      }
      require<ModelError>(attributes.size() <= max_arguments, "an op has over {} attributes", max_arguments);
    }
    require<ModelError>(index < ops_.size(), "there is no op {} in the file's list", index);
    const StoredOp& entry = *ops_[index];
    graph.set_origin(origin);
    try {
      if (std::ssize(inputs) > entry.inputs)
        refuse_newer(text("{} with {} inputs", entry.name, inputs.size()));
      const Values outputs = graph.apply(with_blocks(entry.load(std::move(attributes)), blocks), inputs);
      // The op may have gained outputs since the file was written. The file has no numbers for those.
      require<ModelError>(!names.empty(), "{} has no outputs", entry.name);
      if (names.size() > outputs.size()) refuse_newer(text("{} with {} outputs", entry.name, names.size()));
      count(outputs.size());
      for (size_t i = 0; i < names.size(); ++i) {
        known.push_back(outputs[i]);
        graph.set_name(outputs[i], escaped(names[i]));
      }
    } catch (...) {
      rethrow_at(origin, Phase::load);
    }
  }

  const Source& weights_;
  std::vector<const StoredOp*> ops_;
  std::vector<Tensor> tensors_;
  uint64_t weights_end_ = 0;
  size_t values_ = 0;
};

}  // namespace

Network read(const Source& file) try {
  const Container container(file.bytes());
  container.verified(Container::settings);
  const Message model = open(as_text(container.verified(Container::graph)));
  return Reader(file.part(container.verified(Container::weights))).read_model(model);
} catch (const protozero::exception&) {
  fail<ModelError>(malformed, "graph");
}

std::optional<Source> find_settings(const Source& file, std::string_view name) try {
  Message files = open(as_text(Container(file.bytes()).verified(Container::settings)));
  std::optional<Source> found;
  while (files.next()) {
    if (files.tag() != field::settings::file) refuse_field(files, "the settings");
    std::string_view stored_name, contents;
    for (Message stored = files.get_message(); stored.next();) {
      switch (stored.tag()) {
        case field::file::name: stored_name = get_string(stored); break;
        case field::file::contents: contents = get_string(stored); break;
        default: refuse_field(stored, "a file of settings");
      }
    }
    if (stored_name == name) found = file.part(std::as_bytes(std::span(contents)));
  }
  return found;
} catch (const protozero::exception&) {
  fail<ModelError>(malformed, "list of settings");
}

}  // namespace sampan::formats::native
