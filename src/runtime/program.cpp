#include "runtime/program.h"

#include <algorithm>

#include "core/memory.h"
#include "graph/control.h"
#include "ops/copy.h"

namespace sampan {

using Place = Plan::Place;
using Step = Plan::Step;

/// One pass through a plan.
class Program::Run {
 public:
  Run(const Program& program, const Plan& plan, std::vector<Tensor> arguments, Workspace& workspace,
      size_t depth)
      : program_(program),
        graph_(*program.graph_),
        plan_(plan),
        workspace_(workspace),
        depth_(depth),
        own_(graph_.value_count()),
        values_(graph_.value_count()) {
    std::byte* const arena = workspace.arena(depth, plan.arena_bytes);
    for (size_t i = 0; i < arguments.size(); ++i) own_[graph_.parameters()[i]] = std::move(arguments[i]);
    for (int id = 0; id < graph_.value_count(); ++id) {
      const Place& place = plan.places[id];
      const Tensor& like = place.tensor;
      if (place.kind == Place::arena)
        own_[id] = Tensor::borrow(like.dtype(), like.shape(), arena + place.offset);
      if (place.kind == Place::heap) own_[id] = result_tensor(like);
      values_[id] = graph_.is_constant(id)       ? &graph_.type(id).value
                    : place.kind == Place::known ? &like
                                                 : &own_[id];
    }
  }

  std::vector<Tensor> finish() && {
    for (const Step& step : plan_.steps) {
      workspace_.check_interrupt();
      const double start = workspace_.observer() ? workspace_.seconds() : 0;
      try {
        execute(step);
      } catch (...) {
        rethrow_at(graph_.nodes()[step.node].origin, Phase::run);
      }
      if (workspace_.observer()) report(step, start);
      for (const int id : step.releases) own_[id] = {};
    }
    return results();
  }

 private:
  /// Memory for a value that leaves the block: the caller's to keep, if this is the outermost one.
  Tensor result_tensor(const Tensor& like) {
    return depth_ == 0 ? workspace_.memory().output_tensor(like.dtype(), like.shape(), accounts_)
                       : workspace_.temporary(like.dtype(), like.shape());
  }

  const Tensor& value(int id) const { return id < 0 ? absent_ : *values_[id]; }

  Tensor view_of(const Place& place) const {
    return value(place.base).strided(place.tensor.shape(), place.tensor.strides(), place.offset);
  }

  Tensor made_dense(const Tensor& tensor) const {
    if (!tensor.defined() || tensor.is_dense()) return tensor;
    Tensor copy = workspace_.temporary(tensor.dtype(), tensor.shape());
    copy_elements(tensor, copy);
    return copy;
  }

  void execute(const Step& step) {
    const Node& node = graph_.nodes()[step.node];
    switch (step.kind) {
      case Step::band: return plan_.bands[step.band_index].run(workspace_, values_);
      case Step::copy: return copy_in_parallel(workspace_, view_of(step.view), own_[node.outputs[0]]);
      case Step::late: return execute_late(node);
      case Step::alias: own_[node.outputs[0]] = view_of(plan_.places[node.outputs[0]]); return;
      case Step::run:
        inputs_.clear();
        outputs_.clear();
        for (const int id : node.inputs) inputs_.push_back(&value(id));
        for (const int id : node.outputs) outputs_.push_back(&own_[id]);
        return node.op.run(Call(workspace_, inputs_, outputs_));
    }
  }

  /// Control flow, and ops whose sizes depend on data, get their memory as they go.
  void execute_late(const Node& node) {
    std::vector<Tensor> tensors;
    tensors.reserve(node.inputs.size());
    for (const int id : node.inputs)
      tensors.push_back(reads_strides(node.op) ? value(id) : made_dense(value(id)));
    if (const auto* branch = node.op.as<If>()) {
      const auto middle = tensors.begin() + 1 + std::ssize(branch->then_block->parameters());
      tensors = holds(tensors[0]) ? run_block(*branch->then_block, {tensors.begin() + 1, middle})
                                  : run_block(*branch->else_block, {middle, tensors.end()});
    } else if (const auto* loop = node.op.as<While>()) {
      while (holds(tensors[0])) {
        workspace_.check_interrupt();
        std::vector<Tensor> next = run_block(*loop->body, {tensors.begin() + 1, tensors.end()});
        std::move(next.begin(), next.end(), tensors.begin());
      }
      tensors.erase(tensors.begin());
    } else {
      tensors = evaluate(node.op, tensors, workspace_);
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Tensor& out = own_[node.outputs[i]] = std::move(tensors[i]);
      require<Error>(out.defined(), "output {} was not computed", i);
      // A block may hand back one of its arguments, whose memory is about to be used again.
      const bool may_be_borrowed = !node.op.can_run() && !node.op.can_view();
      for (size_t k = 0; may_be_borrowed && k < node.inputs.size(); ++k) {
        if (out.raw() == value(node.inputs[k]).raw()) out = copied(out);
      }
    }
  }

  static bool holds(const Tensor& condition) {
    require(condition.count() == 1, "a condition must be one boolean, not {}", Type::of(condition));
    return *condition.data<bool>();
  }

  std::vector<Tensor> run_block(const Graph& block, std::vector<Tensor> arguments) const {
    return program_.inner_.at(&block)->run(std::move(arguments), workspace_, depth_ + 1);
  }

  Tensor copied(const Tensor& tensor) {
    Tensor copy = result_tensor(tensor);
    copy_elements(tensor, copy);
    return copy;
  }

  void report(const Step& step, double start) {
    const Node& node = graph_.nodes()[step.node];
    const double seconds = workspace_.seconds() - start;
    if (step.kind == Step::alias) return;
    std::vector<Tensor> dense;
    dense.reserve(node.outputs.size());
    std::vector<const Tensor*> outputs;
    outputs.reserve(node.outputs.size());
    for (const int id : node.outputs) outputs.push_back(&dense.emplace_back(value(id).dense()));
    workspace_.observer()({graph_, node, outputs, start, seconds, step.flops, step.nodes});
  }

  /// A result is handed over as it is if it fills memory that this run made for it, and copied otherwise.
  std::vector<Tensor> results() {
    std::vector<Tensor> out;
    std::vector<int> handed;
    for (const int id : graph_.results()) {
      int owner = id;
      while (plan_.places[owner].kind == Place::view) owner = plan_.places[owner].base;
      const Tensor& tensor = value(id);
      const bool is_own = plan_.places[owner].kind == Place::heap &&
                          std::count(handed.begin(), handed.end(), owner) == 0 && tensor.is_dense() &&
                          tensor.bytes() == value(owner).bytes();
      // Inside a loop, what passes through unchanged is not worth a copy in each round.
      const bool passes = depth_ > 0 && owner == id && plan_.places[id].kind == Place::given;
      if (is_own) handed.push_back(owner);
      out.push_back(is_own || passes ? tensor : copied(tensor));
    }
    return out;
  }

  const Program& program_;
  const Graph& graph_;
  const Plan& plan_;
  Workspace& workspace_;
  size_t depth_;
  const Tensor absent_;
  /// The outputs count against the memory limit until the run ends.
  std::vector<std::shared_ptr<void>> accounts_;
  /// By id: each value, which is a constant, a part of the plan, or in `own_`.
  std::vector<Tensor> own_;
  std::vector<const Tensor*> values_;
  /// The current step's, kept here to save allocations.
  std::vector<const Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
};

Program::Program(std::shared_ptr<Graph> graph) : graph_(std::move(graph)) {
  for (const Node& node : graph_->nodes()) {
    for (const auto& block : blocks_of(node.op)) inner_[block.get()] = std::make_unique<Program>(block);
  }
}

std::shared_ptr<const Plan> Program::plan_for(const std::vector<Tensor>& arguments, int threads) const {
  const auto suits = [&](const Plan& plan) {
    return plan.threads == threads && std::ranges::equal(arguments, plan.input_shapes, {}, &Tensor::shape);
  };
  if (auto kept = plans_.find(suits)) return kept;
  std::vector<Shape> shapes;
  shapes.reserve(arguments.size());
  for (const Tensor& argument : arguments) shapes.push_back(argument.shape());
  auto plan = std::make_shared<const Plan>(make_plan(*graph_, std::move(shapes), threads));
  plans_.add(plan);
  return plan;
}

std::vector<Tensor> Program::run(std::vector<Tensor> arguments, Workspace& workspace, size_t depth) const {
  // The passes relied on what the block's parameters were said to be.
  for (size_t i = 0; depth > 0 && i < arguments.size(); ++i) {
    const Type& type = graph_->type(graph_->parameters()[i]);
    const Shape& shape = arguments[i].shape();
    require(type.dtype == arguments[i].dtype() &&
                std::equal(shape.begin(), shape.end(), type.shape.begin(), type.shape.end(), may_equal),
            "a block that takes {} was given {}", type, Type::of(arguments[i]));
  }
  const std::shared_ptr<const Plan> plan = plan_for(arguments, workspace.threads());
  return Run(*this, *plan, std::move(arguments), workspace, depth).finish();
}

void Program::forget_plans() const {
  for (const auto& [block, program] : inner_) program->forget_plans();
  plans_.clear();
}

}  // namespace sampan
