#pragma once

#include "onednn/schedule.h"

namespace sampan::onednn {

using backend::Node;
using backend::Tensor;

/// With axes of size 1 in front, up to `rank`.
Ints lifted(Ints sizes, int rank);
/// Row-major. oneDNN has no scalars, so one becomes a vector.
Layout plain_layout(const Ints& sizes, sampan_dev_dtype dtype = SAMPAN_DEV_F32);
/// The same elements with oneDNN's order of axes, [N, C, spatial...], and with Sampan's again.
Layout channels_second(const Layout& layout);
Value channels_second(Value value);
Value channels_last(Value value);
/// Whether these are the spatial axes of a map.
bool covers_map(const Ints& axes, int rank);

struct Window;

struct Activation {
  dnnl::algorithm algorithm;
  float alpha = 0, beta = 0;
};
std::optional<Activation> activation_of(const Node& node);
std::optional<dnnl::algorithm> arithmetic_of(const Node& node);

/// Turns a graph into a schedule. A tensor's value has Sampan's order of axes, and whatever layout the
/// primitive that made it chose; so a blocked map stays blocked until an op, or the subgraph's edge, needs it
/// plain.
class Builder {
 public:
  Builder(const backend::Graph& graph, Shared& shared);
  std::unique_ptr<Schedule> finish() &&;

  /// Declines a node that `finish` could not build.
  static void check(const backend::Graph& graph, const Node& node);

 private:
  /// The elementwise nodes that a primitive applies to its result.
  struct Tail {
    /// A tensor with one number for each channel that is added first, or -1; and the node that adds it.
    int bias = -1, bias_node = -1;
    std::vector<int> nodes{};
    int input = -1;
    /// The primitive has the channels second.
    bool is_map = true;
  };
  using Method = void (Builder::*)(const Node&);
  /// Gives an empty description if oneDNN has no primitive with these attributes.
  using Describe = std::function<dnnl::primitive_desc(const dnnl::primitive_attr&)>;

  static Method method_for(const Node& node);

  // builder.cpp
  const Tensor& tensor(int id) const { return graph_.tensors[id]; }
  dnnl::primitive_attr attributes() const;
  /// A tensor's value in any layout but a view's.
  Value settled(int id);
  /// A tensor's value in the row-major layout, under these sizes or its own.
  Value plain(int id, const Ints& sizes);
  Value plain(int id) { return plain(id, tensor(id).sizes); }
  void reshape(const Node& node);
  void transpose(const Node& node);
  void slice(const Node& node);
  void concat(const Node& node);

  // elementwise.cpp
  int operand_of(const Node& node, int x) const { return node.inputs[node.inputs[0] == x ? 1 : 0]; }
  int result_of(const Tail& tail) const;
  Tail tail_after(const Node& node, bool takes_bias, bool is_map);
  Value operand(int id, int rank, bool is_map);
  /// The first of `ways` that has optimized code, with as much of the tail as allows that.
  dnnl::primitive_desc choose(const std::vector<Describe>& ways, Tail& tail);
  /// Adds the step, with its result and the tail's operands.
  void add_with_tail(const dnnl::primitive_desc& description, Schedule::Arguments arguments,
                     const Tail& tail);
  Value combine(dnnl::algorithm algorithm, const Value& x, const Value& y, const Layout& result);
  Value activate(const Activation& activation, const Value& x);
  void activation(const Node& node);
  void arithmetic(const Node& node);
  Value along_axis(const Node& node, int input);
  void quantize(const Node& node);
  void dequantize(const Node& node);

  // layers.cpp
  void convolution(const Node& node);
  void convolve(const Node& node, const Value& weights, const Window& window);
  void filter_gradient(const Node& node);
  void matmul(const Node& node);
  Value reweighted(const Node& node, const Ints& map, const Value& pooled);
  void pool(const Node& node);
  void pool_gradient(const Node& node);
  void pool_whole(const Node& node);
  void reduce(const Node& node);

  // norms.cpp
  void softmax(const Node& node);
  void layer_norm(const Node& node);
  void lrn(const Node& node);
  void batch_norm(const Node& node);

  const backend::Graph& graph_;
  Shared& shared_;
  const dnnl::engine& engine_;
  std::unique_ptr<Schedule> schedule_;
  std::vector<Value> values_;
  /// The nodes that a tail has taken.
  std::vector<bool> taken_;
};

}  // namespace sampan::onednn
