#include "openvino/translator.h"

#include <openvino/op/concat.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/transpose.hpp>
#include <openvino/op/unsqueeze.hpp>

namespace sampan::openvino {
namespace {

using backend::decline_unless;

Ints counting(int64_t count) {
  Ints all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// [N, spatial..., C] stored as [N, C, spatial...].
Ints map_order(int rank) {
  Ints order = counting(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

}  // namespace

ov::element::Type element_type(sampan_dev_dtype dtype) {
  using namespace ov::element;
  constexpr Type types[] = {boolean, i8, u8, i16, i32, i64, f16, bf16, f32, f64};
  return types[dtype];
}

ov::Tensor borrowed(const Tensor& tensor, const void* data) {
  return {element_type(tensor.dtype), ov::Shape(tensor.sizes.begin(), tensor.sizes.end()),
          const_cast<void*>(data)};
}

Translator::Method Translator::method_for(const Node& node) {
  using T = Translator;
  static const std::map<std::string_view, Method> methods = {{"cast", &T::cast},
                                                             {"conv", &T::convolution},
                                                             {"conv_transpose", &T::convolution},
                                                             {"max_pool", &T::pool},
                                                             {"average_pool", &T::pool},
                                                             {"adaptive_max_pool", &T::adaptive_pool},
                                                             {"adaptive_average_pool", &T::adaptive_pool},
                                                             {"resize", &T::resize},
                                                             {"lrn", &T::lrn},
                                                             {"group_norm", &T::group_norm},
                                                             {"matmul", &T::matmul},
                                                             {"softmax", &T::softmax},
                                                             {"layer_norm", &T::layer_norm},
                                                             {"cumulative_sum", &T::cumulative_sum},
                                                             {"reshape", &T::reshape},
                                                             {"expand", &T::reshape},
                                                             {"transpose", &T::transpose},
                                                             {"slice", &T::slice},
                                                             {"concat", &T::concat},
                                                             {"pad", &T::pad},
                                                             {"gather", &T::gather}};
  if (is_elementwise(node)) return &T::elementwise;
  if (node.op.starts_with("reduce_")) return &T::reduce;
  const auto found = methods.find(node.op);
  return found == methods.end() ? nullptr : found->second;
}

// OpenVINO computes with int64 in 32 bits and with other integers as floats, so it gets no arithmetic on
// them.
void Translator::check(const Graph& graph, const Node& node) {
  using T = Translator;
  const Method method = method_for(node);
  decline_unless(!node.op.starts_with("arg_"), "OpenVINO's is slow if it has to break ties as Paddle does");
  decline_unless(method, "the plug-in does not translate it");
  const sampan_dev_dtype from = graph.input(node, node.op == "where").dtype, to = graph.output(node).dtype;
  const auto is_exact = [](sampan_dev_dtype dtype) {
    return dtype == SAMPAN_DEV_F32 || dtype == SAMPAN_DEV_BOOL || dtype == SAMPAN_DEV_I8 ||
           dtype == SAMPAN_DEV_U8;
  };
  if (method == &T::cast) {
    decline_unless(is_exact(from) && is_exact(to) && (from == SAMPAN_DEV_F32 || to == SAMPAN_DEV_F32),
                   "OpenVINO may not be exact for these dtypes");
  } else if (method == &T::reshape || method == &T::transpose || method == &T::slice ||
             method == &T::concat || method == &T::gather) {
    // OpenVINO's gather gives zeros for an index out of range. Sampan checks those that come from outside
    // or through a reshape, so no other op may make one here.
    decline_unless(is_exact(from) || (from == SAMPAN_DEV_I32 && node.op == "reshape"),
                   "it moves only float32, booleans and bytes");
  } else {
    decline_unless(from == (node.op.starts_with("bitwise_") ? SAMPAN_DEV_BOOL : SAMPAN_DEV_F32),
                   "it computes only in float32");
  }
  const int rank = graph.input(node).rank();
  decline_unless(std::max(rank, graph.output(node).rank()) <= 6, "the tensor has too many axes");
  if (node.op == "average_pool")
    decline_unless(std::ranges::max(node.integers("dilations")) == 1, "OpenVINO's has no dilation");
  if (method == &T::pad)
    decline_unless(node.integer("mode") != backend::pad_circular, "OpenVINO has no circular padding");
  if (method == &T::lrn)
    decline_unless(rank == 4 && node.integer("before") == node.integer("after"),
                   "it takes only odd windows on planes");
  if (method == &T::group_norm) decline_unless(rank >= 3, "it takes only maps");
  if (method == &T::reduce) decline_unless(!node.integers("axes").empty(), "there is no axis to reduce");
}

Translator::Translator(const Graph& pattern, const Graph& example)
    : graph_(pattern), example_(example), values_(pattern.tensors.size()) {
  for (const int id : graph_.inputs)
    values_[id].stored = add_parameter(graph_.tensors[id].dtype, graph_.tensors[id].sizes);
  for (int id = 0; id < std::ssize(values_); ++id) {
    const Tensor& tensor = graph_.tensors[id];
    values_[id].order = counting(tensor.rank());
    if (tensor.role == SAMPAN_DEV_DERIVED && !is_sized()) {
      values_[id].stored = add_parameter(tensor.dtype, tensor.sizes);
      result_.derived.push_back(id);
    } else if (const void* data = example.tensors[id].data) {
      values_[id].stored = make<ov::op::v0::Constant>(borrowed(tensor, data));
    }
  }
}

std::optional<Translation> Translator::translate(const Graph& pattern, const Graph& example) {
  Translator translator(pattern, example);
  for (const Node& node : pattern.nodes) {
    try {
      (translator.*method_for(node))(node);
    } catch (const NeedsSizes&) {
      return std::nullopt;
    } catch (const ov::NodeValidationFailure& failure) {
      if (!translator.is_sized()) return std::nullopt;
      backend::decline(node.origin + ": " + failure.what());
    }
  }
  ov::OutputVector outputs;
  for (const int id : pattern.outputs) {
    Output output = translator.plain(id);
    // OpenVINO gives ports that meet with no op between them one tensor, but here each has memory of its own.
    if (ov::is_type<ov::op::v0::Parameter>(output.get_node()) || std::ranges::count(outputs, output) > 0)
      output = make<ov::op::v1::Reshape>(output, integers(Ints(pattern.tensors[id].rank(), 0)), true);
    outputs.push_back(output);
  }
  translator.result_.model = std::make_shared<ov::Model>(outputs, translator.parameters_);
  return std::move(translator.result_);
}

Output Translator::add_parameter(sampan_dev_dtype dtype, const Ints& sizes) {
  return parameters_.emplace_back(
      std::make_shared<ov::op::v0::Parameter>(element_type(dtype), ov::PartialShape(sizes)));
}

Output Translator::in_order(int id, const Ints& order) {
  Output stored = values_[id].stored;
  Ints present = values_[id].order;
  if (present.empty()) return stored;
  if (const int64_t added = std::ssize(order) - std::ssize(present); added > 0) {
    stored = make<ov::op::v0::Unsqueeze>(stored, integers(counting(added)));
    for (int64_t& axis : present) axis += added;
    for (int64_t axis = added; axis-- > 0;) present.insert(present.begin(), axis);
  }
  if (present == order) return stored;
  Ints moves(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis) moves[order[axis]] = present[axis];
  return make<ov::op::v1::Transpose>(stored, integers(moves));
}

Output Translator::plain(int id) { return in_order(id, counting(graph_.tensors[id].rank())); }
Output Translator::channels_second(int id) { return in_order(id, map_order(graph_.tensors[id].rank())); }

Ints Translator::leading_order(const std::vector<int>& ids, int rank) const {
  for (const int id : ids) {
    if (graph_.tensors[id].rank() == rank && !std::ranges::is_sorted(values_[id].order))
      return values_[id].order;
  }
  return counting(rank);
}

void Translator::set(const Node& node, const Output& stored, Ints order) {
  values_[node.outputs[0]] = {stored, std::move(order)};
}
void Translator::set_plain(const Node& node, const Output& stored) {
  set(node, stored, counting(graph_.output(node).rank()));
}
void Translator::set_map(const Node& node, const Output& stored) {
  set(node, stored, map_order(graph_.output(node).rank()));
}

const Ints& Translator::fixed(const Node& node, const std::string& name) const {
  if (std::ranges::count(node.integers(name), SAMPAN_DEV_UNKNOWN) > 0) throw NeedsSizes();
  return node.integers(name);
}

// Each unknown element is a parameter of its own, so that OpenVINO still sees the known ones.
Output Translator::list(const Node& node, const Reader<Ints>& read) {
  const Ints known = read(graph_, node);
  if (std::ranges::count(known, SAMPAN_DEV_UNKNOWN) == 0) return integers(known);
  ov::OutputVector elements;
  for (size_t i = 0; i < known.size(); ++i) {
    elements.push_back(known[i] == SAMPAN_DEV_UNKNOWN ? add_parameter(SAMPAN_DEV_I64, {1})
                                                      : integers({known[i]}));
    if (known[i] != SAMPAN_DEV_UNKNOWN) continue;
    result_.numbers.emplace_back([read, i, n = &node - graph_.nodes.data()](const Graph& graph) {
      return read(graph, graph.nodes[n])[i];
    });
  }
  return make<ov::op::v0::Concat>(elements, 0);
}

Output Translator::output_sizes(const Node& node, int first, int dropped) {
  return list(node, [=](const Graph& graph, const Node& own) {
    Ints sizes(graph.output(own).sizes.begin() + first, graph.output(own).sizes.end() - dropped);
    std::ranges::replace(sizes, int64_t{SAMPAN_DEV_DYNAMIC}, int64_t{SAMPAN_DEV_UNKNOWN});
    return sizes;
  });
}

bool Translator::holds(const Node& node, const Reader<bool>& condition) {
  const auto test = [condition, n = &node - graph_.nodes.data()](const Graph& graph) {
    return condition(graph, graph.nodes[n]);
  };
  const bool is_true = test(example_);
  result_.choices += is_true ? 'y' : 'n';
  if (is_true) result_.conditions.emplace_back(test);
  return is_true;
}

}  // namespace sampan::openvino
