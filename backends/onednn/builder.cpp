#include "onednn/builder.h"

namespace sampan::onednn {
namespace {

using backend::decline_unless;

/// Axis `from` goes to the place `to`, and the others keep their order.
Layout with_axis_moved(const Layout& layout, int from, int to) {
  std::vector<int> places(layout.get_ndims());
  std::iota(places.begin(), places.end(), 0);
  places.erase(places.begin() + to);
  places.insert(places.begin() + from, to);
  return layout.permute_axes(places);
}

}  // namespace

Ints lifted(Ints sizes, int rank) {
  sizes.insert(sizes.begin(), rank - sizes.size(), 1);
  return sizes;
}

Layout plain_layout(const Ints& sizes, sampan_dev_dtype dtype) {
  using Type = dnnl::memory::data_type;
  const Ints dims = sizes.empty() ? Ints{1} : sizes;
  Ints strides(dims.size());
  std::exclusive_scan(dims.rbegin(), dims.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
  return {dims, dtype == SAMPAN_DEV_I8 ? Type::s8 : Type::f32, strides};
}

Layout channels_second(const Layout& layout) {
  return layout.get_ndims() < 3 ? layout : with_axis_moved(layout, layout.get_ndims() - 1, 1);
}

bool covers_map(const Ints& axes, int rank) {
  return rank >= 3 && rank <= 5 && std::ssize(axes) == rank - 2 && axes.front() == 1 &&
         axes.back() == rank - 2;
}

Value channels_second(Value value) {
  value.layout = channels_second(value.layout);
  return value;
}

Value channels_last(Value value) {
  const int rank = value.layout.get_ndims();
  if (rank >= 3) value.layout = with_axis_moved(value.layout, 1, rank - 1);
  return value;
}

Builder::Method Builder::method_for(const Node& node) {
  static const std::map<std::string_view, Method> methods = {
      {"conv", &Builder::convolution},
      {"conv_transpose", &Builder::convolution},
      {"filter_gradient", &Builder::filter_gradient},
      {"matmul", &Builder::matmul},
      {"max_pool", &Builder::pool},
      {"average_pool", &Builder::pool},
      {"max_pool_gradient", &Builder::pool_gradient},
      {"average_pool_gradient", &Builder::pool_gradient},
      {"reduce_mean", &Builder::reduce},
      {"reduce_max", &Builder::reduce},
      {"softmax", &Builder::softmax},
      {"layer_norm", &Builder::layer_norm},
      {"lrn", &Builder::lrn},
      {"lrn_gradient", &Builder::lrn},
      {"batch_norm", &Builder::batch_norm},
      {"batch_norm_gradient", &Builder::batch_norm},
      {"quantize", &Builder::quantize},
      {"dequantize", &Builder::dequantize},
      {"reshape", &Builder::reshape},
      {"transpose", &Builder::transpose},
      {"slice", &Builder::slice},
      {"concat", &Builder::concat}};
  if (activation_of(node)) return &Builder::activation;
  if (arithmetic_of(node)) return &Builder::arithmetic;
  const auto found = methods.find(node.op);
  return found == methods.end() ? nullptr : found->second;
}

void Builder::check(const backend::Graph& graph, const Node& node) {
  const Method method = method_for(node);
  decline_unless(method, "the plug-in has no primitive for it");
  const Tensor &x = graph.input(node), &y = graph.output(node);
  const bool reads_bytes = method == &Builder::dequantize, writes_bytes = method == &Builder::quantize;
  decline_unless(x.dtype == (reads_bytes ? SAMPAN_DEV_I8 : SAMPAN_DEV_F32) &&
                     y.dtype == (writes_bytes ? SAMPAN_DEV_I8 : SAMPAN_DEV_F32),
                 reads_bytes || writes_bytes ? "it takes only int8" : "it takes only float32");
  decline_unless(std::max(x.rank(), y.rank()) <= (method == &Builder::batch_norm ? 5 : 6),
                 "the tensor has too many axes");
  if (reads_bytes) decline_unless(x.role != SAMPAN_DEV_WEIGHT, "its layers take float32 weights");
  if (writes_bytes) decline_unless(node.integer("to_even"), "oneDNN rounds halves to even");
  if (method == &Builder::reduce) {
    const Ints& axes = node.integers("axes");
    decline_unless(covers_map(axes, x.rank()) || (!axes.empty() && axes[0] == x.rank() - std::ssize(axes)),
                   "it reduces only whole maps and last axes");
  }
  if (method == &Builder::slice)
    decline_unless(std::ranges::min(node.integers("steps")) > 0, "oneDNN cannot step backwards");
  if (method == &Builder::lrn) {
    decline_unless(node.integer("before") == node.integer("after"), "oneDNN's window has an odd size");
    decline_unless(x.rank() >= 3 && x.rank() <= 5, "it takes only maps");
  }
}

Builder::Builder(const backend::Graph& graph, Shared& shared)
    : graph_(graph),
      shared_(shared),
      engine_(shared.engine),
      schedule_(std::make_unique<Schedule>(shared)),
      values_(graph.tensors.size()),
      taken_(graph.nodes.size()) {
  for (size_t id = 0; id < values_.size(); ++id) {
    const Tensor& t = graph.tensors[id];
    if (t.data) values_[id] = schedule_->constant(t.data, plain_layout(t.sizes, t.dtype), t.weight_id);
  }
  for (int i = 0; i < std::ssize(graph.inputs); ++i) {
    const Tensor& t = tensor(graph.inputs[i]);
    values_[graph.inputs[i]] = schedule_->input(i, plain_layout(t.sizes, t.dtype));
  }
}

std::unique_ptr<Schedule> Builder::finish() && {
  for (size_t n = 0; n < taken_.size(); ++n) {
    const Node& node = graph_.nodes[n];
    try {
      if (!taken_[n]) (this->*method_for(node))(node);
    } catch (const dnnl::error& error) {
      if (error.status == dnnl_out_of_memory) throw std::bad_alloc();
      backend::decline(node.origin + ": oneDNN has no primitive for this " + node.op);
    }
  }
  for (int i = 0; i < std::ssize(graph_.outputs); ++i) {
    const int id = graph_.outputs[i];
    schedule_->set_output(i, values_[id], plain_layout(tensor(id).sizes, tensor(id).dtype));
  }
  schedule_->finish();
  return std::move(schedule_);
}

dnnl::primitive_attr Builder::attributes() const {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

Value Builder::settled(int id) { return values_[id].is_view ? values_[id] = plain(id) : values_[id]; }

Value Builder::plain(int id, const Ints& sizes) {
  Value value = schedule_->reordered(values_[id], plain_layout(tensor(id).sizes, tensor(id).dtype));
  value.layout = plain_layout(sizes, tensor(id).dtype);
  return value;
}

void Builder::reshape(const Node& node) {
  values_[node.outputs[0]] = plain(node.inputs[0], graph_.output(node).sizes);
}

void Builder::transpose(const Node& node) {
  const Ints& order = node.integers("order");
  std::vector<int> places(std::max<size_t>(order.size(), 1));
  for (int i = 0; i < std::ssize(order); ++i) places[order[i]] = i;
  const Value x = values_[node.inputs[0]];
  values_[node.outputs[0]] = {x.buffer, x.layout.permute_axes(places), x.offset, true};
}

void Builder::slice(const Node& node) {
  Value x = values_[node.inputs[0]];
  if (x.layout.get_inner_nblks() > 0) x = plain(node.inputs[0]);
  Ints strides = x.layout.get_strides();
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    x.offset += node.integers("starts")[axis] * strides[axis] * sizeof(float);
    if (graph_.output(node).sizes[axis] > 1) strides[axis] *= node.integers("steps")[axis];
  }
  x.layout = Layout(graph_.output(node).sizes, x.layout.get_data_type(), strides);
  // Only a reorder is trusted with gaps.
  values_[node.outputs[0]] = schedule_->reordered(x, plain_layout(graph_.output(node).sizes));
}

void Builder::concat(const Node& node) {
  Schedule::Arguments arguments;
  std::vector<Layout> parts;
  for (const int id : node.inputs) {
    const Value part = settled(id);
    arguments.emplace_back(DNNL_ARG_MULTIPLE_SRC + static_cast<int>(parts.size()), part);
    parts.push_back(part.layout);
  }
  const int axis = static_cast<int>(node.integer("axis"));
  const bool is_blocked =
      std::ranges::all_of(parts, [](const Layout& part) { return part.get_inner_nblks() > 0; });
  const auto description =
      is_blocked ? dnnl::concat::primitive_desc(engine_, axis, parts, attributes())
                 : dnnl::concat::primitive_desc(engine_, plain_layout(graph_.output(node).sizes), axis, parts,
                                                attributes());
  arguments.emplace_back(DNNL_ARG_DST,
                         values_[node.outputs[0]] = schedule_->temporary(description.dst_desc()));
  schedule_->add(description, std::move(arguments));
}

}  // namespace sampan::onednn
