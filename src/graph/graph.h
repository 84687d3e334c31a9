#pragma once

#include <deque>

#include "ops/op.h"

namespace sampan {

struct Node {
  Op op;
  /// Value ids; -1 is an absent input.
  std::vector<int> inputs, outputs;
  /// Where the node came from, for errors and profiles: such as `op 41 (conv2d "stage2.tmp_0")`.
  std::string origin;
};

/// A block of ops in SSA form and in execution order. Each value is a parameter, a constant or a node's
/// output. Blocks are closed: control flow passes in whatever an inner block needs. Values point at their
/// graph, so it never moves.
class Graph final : public Builder {
 public:
  static constexpr int max_nodes = 1 << 20;

  /// `outer` is the graph that `capture` takes values from.
  explicit Graph(Graph* outer = nullptr) : outer_(outer) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Checks the inputs and adds a node. If the inputs are known and small, so are the outputs' elements.
  Values apply(const Op& op, const Values& inputs) override;
  /// The tensor may be strided or misaligned, as weights in a mapped file are.
  Value constant(const Tensor& tensor) override;
  const Type& type(int id) const override;

  /// From now on, an op whose inputs are all constant is computed at once, in `context`, and leaves constants
  /// in place of a node. Null ends that.
  void fold_constants(Context* context) { folder_ = context; }

  /// Only the dtype and the shape of `type` count.
  Value add_parameter(const Type& type);
  /// This graph's handle for a value of itself or of any graph around it. A value from outside becomes a
  /// constant if it is one, else a parameter that follows the declared ones.
  Value capture(Value value);
  void add_result(Value value);
  void clear_results() { results_.clear(); }
  /// The origin of the nodes that are added from now on.
  void set_origin(std::string origin) { origin_ = std::move(origin); }
  /// Gives a value the name that it has in the file, by which two forms of a model are compared.
  void set_name(Value value, std::string name);

  const std::vector<Node>& nodes() const { return nodes_; }
  /// The declared parameters, then the captured ones.
  const std::vector<int>& parameters() const { return parameters_; }
  /// The values of the outer graph that the captured parameters stand for.
  const Values& captured() const { return captured_; }
  const std::vector<int>& results() const { return results_; }

  int value_count() const { return static_cast<int>(slots_.size()); }
  Value value(int id) { return id < 0 ? Value{} : Value{this, id}; }
  bool is_constant(int id) const { return id >= 0 && slots_[id].constant; }
  /// The index of the node that computes a value, or -1.
  int producer(int id) const { return id < 0 ? -1 : slots_[id].node; }
  const std::string& name(int id) const { return slots_[id].name; }
  /// Lets go of a constant's elements, once they have been packed or copied elsewhere.
  void drop_elements(int id) { slots_[id].type.value = {}; }

 private:
  struct Slot {
    Type type;
    int node = -1;
    bool constant = false;
    std::string name{};
  };

  Value add_slot(Slot slot);
  Values folded(const Op& op, std::span<const Type* const> inputs, const Types& outputs);

  Graph* outer_;
  Context* folder_ = nullptr;
  std::deque<Slot> slots_;
  std::vector<Node> nodes_;
  std::vector<int> parameters_, results_;
  Values captured_;
  std::string origin_;
};

/// One line for each node, with inner blocks indented.
std::string to_string(const Graph& graph);

}  // namespace sampan
