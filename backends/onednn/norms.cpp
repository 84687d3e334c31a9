// Normalizations, forward and backward.
#include "onednn/builder.h"

namespace sampan::onednn {

using dnnl::algorithm;
using dnnl::prop_kind;
using Flags = dnnl::normalization_flags;

void Builder::softmax(const Node& node) {
  const Value x = plain(node.inputs[0]), y = values_[node.outputs[0]] = schedule_->temporary(x.layout);
  schedule_->add(dnnl::softmax_forward::primitive_desc(engine_, prop_kind::forward_inference,
                                                       algorithm::softmax_accurate, x.layout, y.layout,
                                                       x.layout.get_ndims() - 1, attributes()),
                 {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
}

void Builder::layer_norm(const Node& node) {
  const Tensor& in = graph_.input(node);
  const int64_t width = in.sizes.back();
  const Value x = plain(node.inputs[0], {in.count() / width, width}), y = schedule_->temporary(x.layout);
  Schedule::Arguments arguments = {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}};
  Flags flags = Flags::none;
  for (const int i : {1, 2}) {
    if (node.inputs[i] < 0) continue;
    flags |= i == 1 ? Flags::use_scale : Flags::use_shift;
    arguments.emplace_back(i == 1 ? DNNL_ARG_SCALE : DNNL_ARG_SHIFT, plain(node.inputs[i], {width}));
  }
  schedule_->add(
      dnnl::layer_normalization_forward::primitive_desc(engine_, prop_kind::forward_inference, x.layout,
                                                        y.layout, node.real("epsilon"), flags, attributes()),
      std::move(arguments));
  values_[node.outputs[0]] = {y.buffer, plain_layout(in.sizes)};
}

void Builder::lrn(const Node& node) {
  const bool is_gradient = node.inputs.size() == 2;
  const Value x = channels_second(settled(node.inputs.back())), y = schedule_->temporary(x.layout);
  const int64_t size = 2 * node.integer("before") + 1;
  // oneDNN divides alpha by the window's size.
  const float alpha = node.real("alpha") * static_cast<float>(size), beta = node.real("beta"),
              k = node.real("k");
  const dnnl::lrn_forward::primitive_desc forward(
      engine_, is_gradient ? prop_kind::forward_training : prop_kind::forward_inference,
      algorithm::lrn_across_channels, x.layout, y.layout, size, alpha, beta, k, attributes());
  Schedule::Arguments both = {{DNNL_ARG_SRC, x}};
  if (forward.workspace_desc().get_size() > 0)
    both.emplace_back(DNNL_ARG_WORKSPACE, schedule_->temporary(forward.workspace_desc()));
  const auto with = [&](Schedule::Arguments own) {
    own.insert(own.end(), both.begin(), both.end());
    return own;
  };
  if (!is_gradient || both.size() > 1) schedule_->add(forward, with({{DNNL_ARG_DST, y}}));
  if (is_gradient) {
    const Value g = schedule_->reordered(channels_second(values_[node.inputs[0]]), x.layout);
    schedule_->add(
        dnnl::lrn_backward::primitive_desc(engine_, algorithm::lrn_across_channels, x.layout, x.layout,
                                           x.layout, size, alpha, beta, k, forward, attributes()),
        with({{DNNL_ARG_DIFF_DST, g}, {DNNL_ARG_DIFF_SRC, y}}));
  }
  values_[node.outputs[0]] = channels_last(y);
}

void Builder::batch_norm(const Node& node) {
  const bool is_gradient = node.op == "batch_norm_gradient";
  const Value x = channels_second(settled(node.inputs[is_gradient])), y = schedule_->temporary(x.layout);
  const auto input = [&](int index) { return plain(node.inputs[index]); };
  const auto output = [&](int index) {
    return values_[node.outputs[index]] =
               schedule_->temporary(plain_layout(graph_.output(node, index).sizes));
  };
  const Flags flags = Flags::use_scale | Flags::use_shift;
  const dnnl::batch_normalization_forward::primitive_desc forward(
      engine_, prop_kind::forward_training, x.layout, y.layout, node.real("epsilon"), flags, attributes());
  if (is_gradient) {
    schedule_->add(
        dnnl::batch_normalization_backward::primitive_desc(engine_, prop_kind::backward, x.layout, x.layout,
                                                           x.layout, node.real("epsilon"), flags, forward,
                                                           attributes()),
        {{DNNL_ARG_DIFF_DST, schedule_->reordered(channels_second(values_[node.inputs[0]]), x.layout)},
         {DNNL_ARG_SRC, x},
         {DNNL_ARG_SCALE, input(2)},
         {DNNL_ARG_MEAN, input(3)},
         {DNNL_ARG_VARIANCE, input(4)},
         {DNNL_ARG_DIFF_SRC, y},
         {DNNL_ARG_DIFF_SCALE, output(1)},
         {DNNL_ARG_DIFF_SHIFT, output(2)}});
  } else {
    schedule_->add(forward, {{DNNL_ARG_SRC, x},
                             {DNNL_ARG_SCALE, input(1)},
                             {DNNL_ARG_SHIFT, input(2)},
                             {DNNL_ARG_DST, y},
                             {DNNL_ARG_MEAN, output(1)},
                             {DNNL_ARG_VARIANCE, output(2)}});
  }
  values_[node.outputs[0]] = channels_last(y);
}

}  // namespace sampan::onednn
