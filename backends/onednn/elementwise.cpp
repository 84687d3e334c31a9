// Elementwise ops, alone or as the post-ops of the primitive before them.
#include "onednn/builder.h"

namespace sampan::onednn {
namespace {

using dnnl::algorithm;

bool commutes(const Node& node) { return node.op != "subtract" && node.op != "divide"; }

bool is_per_channel(const Tensor& operand, const Tensor& x) {
  return operand.rank() >= 1 && operand.count() == operand.sizes.back() && operand.count() == x.sizes.back();
}

/// oneDNN falls back to plain loops for whatever its optimized code does not take, and to im2col for
/// convolutions.
bool is_optimized(const dnnl::primitive_desc& description) {
  const std::string_view name = description.impl_info_str();
  dnnl_primitive_kind_t kind{};
  dnnl_primitive_desc_query(description.get(), dnnl_query_primitive_kind, 0, &kind);
  const bool is_im2col =
      kind != dnnl_matmul && (name.starts_with("gemm:") || name.find(":gemm:") != name.npos);
  return name.find("ref") == name.npos && !is_im2col;
}

}  // namespace

std::optional<Activation> activation_of(const Node& node) {
  static const std::map<std::string_view, algorithm> with_parameters = {
      {"affine", algorithm::eltwise_linear},
      {"clamp", algorithm::eltwise_clip},
      {"leaky_relu", algorithm::eltwise_relu},
      {"hard_sigmoid", algorithm::eltwise_hardsigmoid},
      {"hard_swish", algorithm::eltwise_hardswish}};
  // oneDNN's logarithm is left out: near 1 it is off by 3e-6.
  static const std::map<std::string_view, Activation> fixed = {{"relu", {algorithm::eltwise_relu}},
                                                               {"sigmoid", {algorithm::eltwise_logistic}},
                                                               {"silu", {algorithm::eltwise_swish, 1}},
                                                               {"gelu", {algorithm::eltwise_gelu_erf}},
                                                               {"gelu_tanh", {algorithm::eltwise_gelu_tanh}},
                                                               {"tanh", {algorithm::eltwise_tanh}},
                                                               {"exp", {algorithm::eltwise_exp}},
                                                               {"sqrt", {algorithm::eltwise_sqrt}},
                                                               {"square", {algorithm::eltwise_square}},
                                                               {"abs", {algorithm::eltwise_abs}},
                                                               {"negate", {algorithm::eltwise_linear, -1}},
                                                               {"round_even", {algorithm::eltwise_round}}};
  if (fixed.contains(node.op)) return fixed.at(node.op);
  if (!with_parameters.contains(node.op) || (node.op == "clamp" && node.real("a") > node.real("b")))
    return {};
  return Activation{with_parameters.at(node.op), node.real("a"), node.real("b")};
}

std::optional<algorithm> arithmetic_of(const Node& node) {
  static const std::map<std::string_view, algorithm> all = {
      {"add", algorithm::binary_add},      {"subtract", algorithm::binary_sub},
      {"multiply", algorithm::binary_mul}, {"divide", algorithm::binary_div},
      {"maximum", algorithm::binary_max},  {"minimum", algorithm::binary_min}};
  return all.contains(node.op) ? std::optional(all.at(node.op)) : std::nullopt;
}

int Builder::result_of(const Tail& tail) const {
  const int last = tail.nodes.empty() ? tail.bias_node : tail.nodes.back();
  return last < 0 ? tail.input : graph_.nodes[last].outputs[0];
}

Builder::Tail Builder::tail_after(const Node& node, bool takes_bias, bool is_map) {
  constexpr size_t max_nodes = 8;
  Tail tail{.input = node.outputs[0], .is_map = is_map};
  const Tensor& result = tensor(tail.input);
  for (int x = tail.input; result.rank() > 0 && tail.nodes.size() < max_nodes; x = result_of(tail)) {
    const int n = tensor(x).only_reader();
    if (n < 0) break;
    const Node& next = graph_.nodes[n];
    if (arithmetic_of(next)) {
      const int id = operand_of(next, x);
      const Tensor& other = tensor(id);
      const bool lines_up =
          other.sizes == result.sizes || other.count() == 1 || is_per_channel(other, result);
      if (values_[id].buffer < 0 || !lines_up || graph_.output(next).sizes != result.sizes ||
          (next.inputs[0] != x && !commutes(next)))
        break;
      if (takes_bias && x == tail.input && next.op == "add" && is_per_channel(other, result)) {
        tail.bias = id;
        tail.bias_node = n;
        continue;
      }
    } else if (!activation_of(next)) {
      break;
    }
    tail.nodes.push_back(n);
  }
  return tail;
}

/// An operand with `rank` axes. It keeps its layout if it has them all already and is more than a vector.
Value Builder::operand(int id, int rank, bool is_map) {
  const Tensor& t = tensor(id);
  const bool is_whole = t.rank() == rank && rank > 0 && t.count() > t.sizes.front() * t.sizes.back();
  const Value value = is_whole ? settled(id) : plain(id, lifted(t.sizes, rank));
  return is_map ? channels_second(value) : value;
}

dnnl::primitive_desc Builder::choose(const std::vector<Describe>& ways, Tail& tail) {
  const Tensor& result = tensor(tail.input);
  dnnl::primitive_desc slow;
  for (;; tail.nodes.pop_back()) {
    dnnl::post_ops steps;
    std::vector<Layout> residuals;
    for (int x = tail.bias < 0 ? tail.input : graph_.nodes[tail.bias_node].outputs[0];
         const int n : tail.nodes) {
      const Node& node = graph_.nodes[n];
      if (const std::optional<Activation> f = activation_of(node)) {
        steps.append_eltwise(f->algorithm, f->alpha, f->beta);
      } else {
        const int id = operand_of(node, x);
        const Layout layout = operand(id, result.rank(), tail.is_map).layout;
        steps.append_binary(arithmetic_of(node).value_or(algorithm::undef), layout);
        if (tensor(id).count() == result.count() && !is_per_channel(tensor(id), result))
          residuals.push_back(layout);
      }
      x = node.outputs[0];
    }
    dnnl::primitive_attr wanted = attributes();
    wanted.set_post_ops(steps);
    wanted.set_fpmath_mode(shared_.arithmetic);
    for (const Describe& way : ways) {
      const dnnl::primitive_desc description = way(wanted);
      if (!description || std::ranges::count(residuals, description.dst_desc(0)) != std::ssize(residuals))
        continue;
      if (is_optimized(description)) return description;
      if (tail.nodes.empty() && !slow) slow = description;
    }
    if (tail.nodes.empty()) break;
  }
  if (!slow) throw dnnl::error(dnnl_unimplemented, "no primitive");
  return slow;
}

void Builder::add_with_tail(const dnnl::primitive_desc& description, Schedule::Arguments arguments,
                            const Tail& tail) {
  int x = tail.input;
  if (tail.bias >= 0) {
    arguments.emplace_back(DNNL_ARG_BIAS, plain(tail.bias, description.weights_desc(1).get_dims()));
    taken_[tail.bias_node] = true;
    x = graph_.nodes[tail.bias_node].outputs[0];
  }
  for (int i = 0; i < std::ssize(tail.nodes); ++i) {
    const Node& node = graph_.nodes[tail.nodes[i]];
    if (node.inputs.size() == 2) {
      arguments.emplace_back(DNNL_ARG_ATTR_MULTIPLE_POST_OP(i) | DNNL_ARG_SRC_1,
                             operand(operand_of(node, x), tensor(x).rank(), tail.is_map));
    }
    taken_[tail.nodes[i]] = true;
    x = node.outputs[0];
  }
  const Value result = schedule_->temporary(description.dst_desc(0));
  arguments.emplace_back(DNNL_ARG_DST, result);
  schedule_->add(description, std::move(arguments));
  values_[x] = tail.is_map ? channels_last(result) : result;
}

Value Builder::activate(const Activation& activation, const Value& x) {
  Value y = schedule_->temporary(x.layout);
  schedule_->add(dnnl::eltwise_forward::primitive_desc(engine_, dnnl::prop_kind::forward_inference,
                                                       activation.algorithm, x.layout, x.layout,
                                                       activation.alpha, activation.beta, attributes()),
                 {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  return y;
}

Value Builder::combine(algorithm algorithm, const Value& x, const Value& y, const Layout& result) {
  Value z = schedule_->temporary(result);
  schedule_->add(dnnl::binary::primitive_desc(engine_, algorithm, x.layout, y.layout, result, attributes()),
                 {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}, {DNNL_ARG_DST, z}});
  return z;
}

void Builder::activation(const Node& node) {
  if (const std::optional<Activation> f = activation_of(node))
    values_[node.outputs[0]] = channels_last(activate(*f, channels_second(settled(node.inputs[0]))));
}

void Builder::arithmetic(const Node& node) {
  const Tensor& result = graph_.output(node);
  int left = node.inputs[0], right = node.inputs[1];
  if (commutes(node) && tensor(left).count() < tensor(right).count()) std::swap(left, right);
  // Whether oneDNN has optimized a broadcast depends on which axis it takes for the channels.
  for (const bool is_map : {true, false}) {
    const Value x =
        is_map ? operand(left, result.rank(), true) : plain(left, lifted(tensor(left).sizes, result.rank()));
    Value y = is_map ? operand(right, result.rank(), true)
                     : plain(right, lifted(tensor(right).sizes, result.rank()));
    if (x.layout.get_dims() == y.layout.get_dims()) y = schedule_->reordered(y, x.layout);
    Layout layout = x.layout;
    if (tensor(left).count() != result.count())
      layout = is_map ? channels_second(plain_layout(result.sizes)) : plain_layout(result.sizes);
    Tail tail = tail_after(node, false, is_map);
    const Describe way = [&](const dnnl::primitive_attr& wanted) {
      return dnnl::binary::primitive_desc(engine_, arithmetic_of(node).value_or(algorithm::undef), x.layout,
                                          y.layout, layout, wanted, true);
    };
    const dnnl::primitive_desc chosen = choose({way}, tail);
    if (!is_map || is_optimized(chosen))
      return add_with_tail(chosen, {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, y}}, tail);
  }
}

/// A factor, step or zero, shaped to broadcast.
Value Builder::along_axis(const Node& node, int input) {
  Ints sizes(graph_.input(node).rank(), 1);
  if (const int64_t count = graph_.input(node, input).count(); count > 1) sizes[node.integer("axis")] = count;
  return channels_second(plain(node.inputs[input], sizes));
}

void Builder::quantize(const Node& node) {
  Value x = channels_second(settled(node.inputs[0]));
  x = activate({algorithm::eltwise_round}, combine(algorithm::binary_mul, x, along_axis(node, 1), x.layout));
  if (node.inputs[2] >= 0) x = combine(algorithm::binary_add, x, along_axis(node, 2), x.layout);
  x = activate({algorithm::eltwise_clip, static_cast<float>(node.integer("low")),
                static_cast<float>(node.integer("high"))},
               x);
  values_[node.outputs[0]] =
      schedule_->reordered(channels_last(x), plain_layout(graph_.output(node).sizes, SAMPAN_DEV_I8));
}

void Builder::dequantize(const Node& node) {
  Value x =
      channels_second(schedule_->reordered(values_[node.inputs[0]], plain_layout(graph_.output(node).sizes)));
  if (node.inputs[2] >= 0) x = combine(algorithm::binary_sub, x, along_axis(node, 2), x.layout);
  values_[node.outputs[0]] = channels_last(combine(algorithm::binary_mul, x, along_axis(node, 1), x.layout));
}

}  // namespace sampan::onednn
