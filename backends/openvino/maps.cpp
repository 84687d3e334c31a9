// Ops on maps, which OpenVINO has with the channels second.
#include <cmath>
#include <openvino/op/adaptive_avg_pool.hpp>
#include <openvino/op/adaptive_max_pool.hpp>
#include <openvino/op/add.hpp>
#include <openvino/op/avg_pool.hpp>
#include <openvino/op/convolution.hpp>
#include <openvino/op/gather.hpp>
#include <openvino/op/group_conv.hpp>
#include <openvino/op/group_normalization.hpp>
#include <openvino/op/interpolate.hpp>
#include <openvino/op/lrn.hpp>
#include <openvino/op/max_pool.hpp>
#include <openvino/op/multiply.hpp>
#include <openvino/op/pad.hpp>
#include <openvino/op/reshape.hpp>

#include "common/resize.h"
#include "openvino/translator.h"

namespace sampan::openvino {
namespace {

using namespace ov::op;

using backend::Resampling;

template <class List>
List as(const Ints& values) {
  return List(values.begin(), values.end());
}

Resampling resampling(const Graph& graph, const Node& node, int axis) {
  return {node, graph.input(node).sizes[axis + 1], graph.output(node).sizes[axis + 1],
          node.reals("steps")[axis]};
}

/// Whether OpenVINO's own op, which goes by the sizes, reads the same cells.
bool is_usual(const Resampling& r) {
  const float scale = static_cast<float>(r.out) / static_cast<float>(r.in);
  if (r.mode == Resampling::linear) {
    const float usual = r.grid == Resampling::corners
                            ? static_cast<float>(r.in - 1) / static_cast<float>(r.out - 1)
                            : 1 / scale;
    constexpr float few_roundings = 3e-7f;
    return r.out > 1 && std::abs(r.step - usual) <= few_roundings * usual;
  }
  bool agrees = r.mode == Resampling::nearest && r.grid == Resampling::origin;
  for (int64_t i = 0; agrees && i < r.out; ++i) {
    const int64_t place = r.tap(i, 0).place;
    agrees = place == static_cast<int64_t>(static_cast<float>(i) / scale) && place == i * r.in / r.out;
  }
  return agrees;
}

/// Any resize along `axis` of `x`, as a sum of gathers.
Output gathered(const Resampling& r, const Output& x, int axis, int rank) {
  ov::Shape shape(rank, 1);
  shape[axis] = r.out;
  Output sum;
  for (int k = 0; k < r.taps(); ++k) {
    Ints places(r.out);
    std::vector<float> weights(r.out);
    for (int64_t i = 0; i < r.out; ++i) {
      const backend::Tap tap = r.tap(i, k);
      places[i] = tap.place;
      weights[i] = tap.weight;
    }
    Output term = make<v8::Gather>(x, integers(places), integer(axis));
    if (r.mode != Resampling::nearest)
      term = make<v1::Multiply>(term, make<v0::Constant>(ov::element::f32, shape, weights));
    sum = k == 0 ? term : make<v1::Add>(sum, term);
  }
  return sum;
}

}  // namespace

void Translator::convolution(const Node& node) {
  const Output x = channels_second(node.inputs[0]);
  Output filter = plain(node.inputs[1]);
  const int64_t groups = node.integer("groups");
  if (groups > 1) {
    if (!graph_.input(node, 1).is_sized()) throw NeedsSizes();
    Ints sizes = graph_.input(node, 1).sizes;
    sizes[0] /= groups;
    sizes.insert(sizes.begin(), groups);
    filter = make<v1::Reshape>(filter, integers(sizes), false);
  }
  const auto strides = as<ov::Strides>(node.integers("strides")),
             dilations = as<ov::Strides>(node.integers("dilations"));
  auto before = as<ov::CoordinateDiff>(fixed(node, "before")),
       after = as<ov::CoordinateDiff>(fixed(node, "after"));
  if (node.op == "conv") {
    return set_map(node, groups > 1 ? make<v1::GroupConvolution>(x, filter, strides, before, after, dilations)
                                    : make<v1::Convolution>(x, filter, strides, before, after, dilations));
  }
  // A negative `after` adds outputs, for which OpenVINO has a list of its own.
  ov::CoordinateDiff extra;
  for (std::ptrdiff_t& cropped : after) {
    extra.push_back(std::max<std::ptrdiff_t>(-cropped, 0));
    cropped += extra.back();
  }
  set_map(node, groups > 1 ? make<v1::GroupConvolutionBackpropData>(x, filter, strides, before, after,
                                                                    dilations, PadType::EXPLICIT, extra)
                           : make<v1::ConvolutionBackpropData>(x, filter, strides, before, after, dilations,
                                                               PadType::EXPLICIT, extra));
}

void Translator::pool(const Node& node) {
  Output x = channels_second(node.inputs[0]);
  const auto strides = as<ov::Strides>(node.integers("strides")),
             dilations = as<ov::Strides>(node.integers("dilations"));
  const auto taps = as<ov::Shape>(node.integers("taps"));
  auto before = as<ov::Shape>(fixed(node, "before")), after = as<ov::Shape>(fixed(node, "after"));
  if (node.op == "max_pool") {
    return set_map(node, std::ranges::max(dilations) > 1
                             ? make<v8::MaxPool>(x, strides, dilations, before, after, taps)
                             : make<v1::MaxPool>(x, strides, before, after, taps));
  }
  const bool counts_padding = std::ranges::max(fixed(node, "counted")) > 0;
  const bool counts_all = counts_padding && std::ranges::equal(after, before, std::less_equal());
  if (counts_padding && !counts_all) {
    // The padding that counts becomes part of the map.
    Ints sides[2] = {{0, 0}, {0, 0}};
    for (size_t axis = 0; axis < taps.size(); ++axis) {
      const size_t counted = std::min(before[axis], after[axis]);
      sides[0].push_back(static_cast<int64_t>(std::exchange(before[axis], 0)));
      sides[1].push_back(static_cast<int64_t>(counted));
      after[axis] -= counted;
    }
    // OpenVINO would fold plain zeros back into the pool, and count all the padding. A number too small to
    // matter stops it.
    x = make<v1::Pad>(x, integers(sides[0]), integers(sides[1]), real(1e-37), PadMode::CONSTANT);
  }
  set_map(node, make<v1::AvgPool>(x, strides, before, after, taps, !counts_all));
}

void Translator::adaptive_pool(const Node& node) {
  const Output x = channels_second(node.inputs[0]), sizes = output_sizes(node, 1, 1);
  set_map(node, node.op == "adaptive_max_pool" ? make<v8::AdaptiveMaxPool>(x, sizes)
                                               : make<v8::AdaptiveAvgPool>(x, sizes));
}

void Translator::resize(const Node& node) {
  const int rank = graph_.input(node).rank();
  Output x = channels_second(node.inputs[0]);
  const auto both_are_usual = [](const Graph& graph, const Node& own) {
    return is_usual(resampling(graph, own, 0)) && is_usual(resampling(graph, own, 1));
  };
  if (rank == 4 && holds(node, both_are_usual)) {
    using Op = v11::Interpolate;
    constexpr Op::CoordinateTransformMode grids[] = {Op::CoordinateTransformMode::ALIGN_CORNERS,
                                                     Op::CoordinateTransformMode::HALF_PIXEL,
                                                     Op::CoordinateTransformMode::ASYMMETRIC};
    const Op::InterpolateAttrs attributes(node.integer("mode") == Resampling::linear
                                              ? Op::InterpolateMode::LINEAR_ONNX
                                              : Op::InterpolateMode::NEAREST,
                                          Op::ShapeCalcMode::SIZES, {0, 0, 0, 0}, {0, 0, 0, 0},
                                          grids[node.integer("grid")], Op::NearestMode::FLOOR);
    return set_map(node, make<Op>(x, output_sizes(node, 1, 1), integers({2, 3}), attributes));
  }
  if (!is_sized()) throw NeedsSizes();
  for (int axis = rank - 3; axis >= 0; --axis)
    x = gathered(resampling(graph_, node, axis), x, axis + 2, rank);
  set_map(node, x);
}

void Translator::lrn(const Node& node) {
  const auto size = static_cast<size_t>(2 * node.integer("before") + 1);
  // OpenVINO divides alpha by the window's size.
  set_map(node, make<v0::LRN>(channels_second(node.inputs[0]), integers({1}),
                              node.real("alpha") * static_cast<double>(size), node.real("beta"),
                              node.real("k"), size));
}

void Translator::group_norm(const Node& node) {
  const int64_t channels = graph_.input(node).sizes.back();
  if (channels < 0) throw NeedsSizes();
  const auto vector = [&](int id, float otherwise) {
    return id >= 0 ? make<v1::Reshape>(plain(id), integers({channels}), false)
                   : make<v0::Constant>(ov::element::f32, as<ov::Shape>({channels}), std::vector{otherwise});
  };
  set_map(node, make<v12::GroupNormalization>(channels_second(node.inputs[0]), vector(node.inputs[1], 1),
                                              vector(node.inputs[2], 0), fixed(node, "groups")[0],
                                              node.real("epsilon")));
}

}  // namespace sampan::openvino
