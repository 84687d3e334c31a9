#pragma once

#include <openvino/core/model.hpp>
#include <openvino/op/constant.hpp>
#include <optional>

#include "common/graph.h"

namespace sampan::openvino {

using backend::Graph;
using backend::Ints;
using backend::Node;
using backend::Tensor;
using Output = ov::Output<ov::Node>;

ov::element::Type element_type(sampan_dev_dtype dtype);
/// A view of the caller's memory.
ov::Tensor borrowed(const Tensor& tensor, const void* data);

template <class Op, class... Args>
Output make(const Args&... args) {
  return std::make_shared<Op>(args...)->output(0);
}
inline Output integers(const Ints& values) {
  return make<ov::op::v0::Constant>(ov::element::i64, ov::Shape{values.size()}, values);
}
inline Output integer(int64_t value) {
  return make<ov::op::v0::Constant>(ov::element::i64, ov::Shape{}, Ints{value});
}
inline Output real(double value) {
  return make<ov::op::v0::Constant>(ov::element::f32, ov::Shape{}, std::vector{static_cast<float>(value)});
}

/// A model, and how a graph with every size known uses it. Its parameters are the graph's inputs, then the
/// `derived` tensors, then one int64 for each of the `numbers`.
struct Translation {
  std::shared_ptr<ov::Model> model;
  std::vector<int> derived;
  std::vector<std::function<int64_t(const Graph&)>> numbers;
  /// What the model takes for granted beyond the pattern.
  std::vector<std::function<bool(const Graph&)>> conditions;
  /// A letter for each condition that was asked about, since the answers shape the model.
  std::string choices;
};

/// Builds the model that a framework's own reader would: a transpose is only noted until an op needs another
/// order of axes, so those around channels-last ops cancel.
class Translator {
 public:
  /// One model for all the graphs of a pattern, if there can be one; `example` is among them. If the two are
  /// the same object, the model is for those sizes alone.
  static std::optional<Translation> translate(const Graph& pattern, const Graph& example);
  /// Declines a node that `translate` could not take.
  static void check(const Graph& graph, const Node& node);

 private:
  /// Axis i of the tensor is axis `order[i]` of `stored`.
  struct Value {
    Output stored;
    Ints order;
  };
  /// Thrown where one model cannot serve all the graphs of the pattern.
  struct NeedsSizes {};
  using Method = void (Translator::*)(const Node&);
  /// Reads something off the current node's counterpart in any graph of the pattern.
  template <class T>
  using Reader = std::function<T(const Graph&, const Node&)>;

  Translator(const Graph& pattern, const Graph& example);
  static Method method_for(const Node& node);
  static bool is_elementwise(const Node& node);

  // translator.cpp
  bool is_sized() const { return &graph_ == &example_; }
  Output add_parameter(sampan_dev_dtype dtype, const Ints& sizes);
  /// A tensor with its axes stored in this order, which may have more of them; those are added in front.
  Output in_order(int id, const Ints& order);
  Output plain(int id);
  Output channels_second(int id);
  /// The order of the first of these tensors that has `rank` axes and is not stored plainly, or the plain
  /// one.
  Ints leading_order(const std::vector<int>& ids, int rank) const;
  void set(const Node& node, const Output& stored, Ints order);
  void set_plain(const Node& node, const Output& stored);
  void set_map(const Node& node, const Output& stored);
  /// An attribute that OpenVINO has to know in advance.
  const Ints& fixed(const Node& node, const std::string& name) const;
  /// A list that may differ from graph to graph, where the reader gives `SAMPAN_DEV_UNKNOWN` for the pattern.
  Output list(const Node& node, const Reader<Ints>& read);
  /// The output's sizes from axis `first` on, but for the last `dropped`.
  Output output_sizes(const Node& node, int first = 0, int dropped = 0);
  /// Whether something is true of the example. If so, the model is only for the graphs of which it is true.
  bool holds(const Node& node, const Reader<bool>& condition);

  // elementwise.cpp
  void elementwise(const Node& node);
  void cast(const Node& node);

  // maps.cpp
  void convolution(const Node& node);
  void pool(const Node& node);
  void adaptive_pool(const Node& node);
  void resize(const Node& node);
  void lrn(const Node& node);
  void group_norm(const Node& node);

  // tensors.cpp
  void matmul(const Node& node);
  void softmax(const Node& node);
  void layer_norm(const Node& node);
  void reduce(const Node& node);
  void cumulative_sum(const Node& node);
  void reshape(const Node& node);
  void transpose(const Node& node);
  void slice(const Node& node);
  void concat(const Node& node);
  void pad(const Node& node);
  void gather(const Node& node);

  const Graph &graph_, &example_;
  std::vector<Value> values_;
  ov::ParameterVector parameters_;
  Translation result_;
};

}  // namespace sampan::openvino
