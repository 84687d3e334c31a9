// Products, norms, reductions and movement.
#include <openvino/op/add.hpp>
#include <openvino/op/broadcast.hpp>
#include <openvino/op/concat.hpp>
#include <openvino/op/cum_sum.hpp>
#include <openvino/op/gather.hpp>
#include <openvino/op/matmul.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/mvn.hpp>
#include <openvino/op/pad.hpp>
#include <openvino/op/reduce_max.hpp>
#include <openvino/op/reduce_mean.hpp>
#include <openvino/op/reduce_min.hpp>
#include <openvino/op/reduce_prod.hpp>
#include <openvino/op/reduce_sum.hpp>
#include <openvino/op/reshape.hpp>
#include <openvino/op/slice.hpp>
#include <openvino/op/softmax.hpp>

#include "openvino/translator.h"

namespace sampan::openvino {

using namespace ov::op;

void Translator::matmul(const Node& node) {
  set_plain(node, make<v0::MatMul>(plain(node.inputs[0]), plain(node.inputs[1]),
                                   node.integer("transpose_a") != 0, node.integer("transpose_b") != 0));
}

void Translator::softmax(const Node& node) {
  const Value& x = values_[node.inputs[0]];
  set(node, make<v8::Softmax>(x.stored, x.order.back()), x.order);
}

void Translator::layer_norm(const Node& node) {
  const auto row = [&](int id) { return make<v1::Reshape>(plain(id), integers({-1}), false); };
  Output y = make<v6::MVN>(plain(node.inputs[0]), integers({graph_.input(node).rank() - 1}), true,
                           node.real("epsilon"), MVNEpsMode::INSIDE_SQRT);
  if (node.inputs[1] >= 0) y = make<v1::Multiply>(y, row(node.inputs[1]));
  if (node.inputs[2] >= 0) y = make<v1::Add>(y, row(node.inputs[2]));
  set_plain(node, y);
}

void Translator::reduce(const Node& node) {
  const Value& x = values_[node.inputs[0]];
  Ints axes;
  for (const int64_t axis : node.integers("axes")) axes.push_back(x.order[axis]);
  std::ranges::sort(axes);
  const Output along = integers(axes);
  const bool keeps = node.integer("keep_axes") != 0;
  Ints order;
  for (const int64_t axis : x.order) {
    const auto gone_before = keeps ? 0 : std::ranges::lower_bound(axes, axis) - axes.begin();
    if (keeps || !std::ranges::binary_search(axes, axis)) order.push_back(axis - gone_before);
  }
  set(node,
      node.op == "reduce_sum"    ? make<v1::ReduceSum>(x.stored, along, keeps)
      : node.op == "reduce_mean" ? make<v1::ReduceMean>(x.stored, along, keeps)
      : node.op == "reduce_max"  ? make<v1::ReduceMax>(x.stored, along, keeps)
      : node.op == "reduce_min"  ? make<v1::ReduceMin>(x.stored, along, keeps)
                                 : make<v1::ReduceProd>(x.stored, along, keeps),
      order);
}

void Translator::cumulative_sum(const Node& node) {
  const Value& x = values_[node.inputs[0]];
  set(node,
      make<v0::CumSum>(x.stored, integer(x.order[node.integer("axis")]), node.integer("exclusive") != 0),
      x.order);
}

void Translator::reshape(const Node& node) {
  const Output x = plain(node.inputs[0]);
  const Ints& sizes = graph_.output(node).sizes;
  if (node.op == "expand") return set_plain(node, make<v3::Broadcast>(x, output_sizes(node)));
  set_plain(node, make<v1::Reshape>(
                      x, std::ranges::count(sizes, -1) == 1 ? integers(sizes) : output_sizes(node), false));
}

void Translator::transpose(const Node& node) {
  const Value& x = values_[node.inputs[0]];
  Ints order;
  for (const int64_t axis : node.integers("order")) order.push_back(x.order[axis]);
  set(node, x.stored, order);
}

void Translator::slice(const Node& node) {
  Value x = values_[node.inputs[0]];
  for (size_t axis = 0; axis < x.order.size(); ++axis) {
    const auto is_whole = [axis](const Graph& graph, const Node& own) {
      return graph.input(own).sizes[axis] == graph.output(own).sizes[axis] && own.integers("steps")[axis] > 0;
    };
    if (holds(node, is_whole)) continue;
    const int64_t step = std::clamp<int64_t>(fixed(node, "steps")[axis], INT32_MIN, INT32_MAX);
    const auto start = [axis](const Graph&, const Node& own) { return Ints{own.integers("starts")[axis]}; };
    const auto stop = [axis, step](const Graph& graph, const Node& own) {
      const int64_t first = own.integers("starts")[axis], count = graph.output(own).sizes[axis];
      if (first == SAMPAN_DEV_UNKNOWN || count < 0) return Ints{SAMPAN_DEV_UNKNOWN};
      const int64_t end = first + (count - 1) * step + (step > 0 ? 1 : -1);
      return Ints{end < 0 ? INT32_MIN : end};
    };
    const Output starts = list(node, start), stops = list(node, stop);
    x.stored = make<v8::Slice>(x.stored, starts, stops, integers({step}), integers({x.order[axis]}));
  }
  set(node, x.stored, x.order);
}

void Translator::concat(const Node& node) {
  const Ints order = leading_order(node.inputs, graph_.output(node).rank());
  ov::OutputVector parts;
  for (const int id : node.inputs) parts.push_back(in_order(id, order));
  set(node, make<v0::Concat>(parts, order[node.integer("axis")]), order);
}

void Translator::pad(const Node& node) {
  constexpr PadMode modes[] = {PadMode::CONSTANT, PadMode::REFLECT, PadMode::EDGE};
  const Value& x = values_[node.inputs[0]];
  const auto side = [&](const char* name) {
    return list(node, [name, order = x.order](const Graph&, const Node& own) {
      Ints amounts(order.size());
      for (size_t axis = 0; axis < order.size(); ++axis) amounts[order[axis]] = own.integers(name)[axis];
      return amounts;
    });
  };
  const Output before = side("before"), after = side("after");
  set(node, make<v1::Pad>(x.stored, before, after, real(node.real("value")), modes[node.integer("mode")]),
      x.order);
}

void Translator::gather(const Node& node) {
  const Value& x = values_[node.inputs[0]];
  const Output index = plain(node.inputs[1]);
  const int64_t axis = node.integer("axis");
  if (graph_.input(node, 1).rank() == 1)
    return set(node, make<v8::Gather>(x.stored, index, integer(x.order[axis])), x.order);
  set_plain(node, make<v8::Gather>(plain(node.inputs[0]), index, integer(axis)));
}

}  // namespace sampan::openvino
