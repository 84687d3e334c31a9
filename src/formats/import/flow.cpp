#include "formats/import/flow.h"

#include <algorithm>
#include <array>

#include "graph/control.h"
#include "graph/failure.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Value as_condition(Value value) {
  return cast(value.rank() == 0 ? value : reshape(value, Ints{}), DType::boolean);
}

void append(Values& values, const Values& more) { values.insert(values.end(), more.begin(), more.end()); }

/// What a variable holds at the end of a block.
Binding final_binding(const Importer& importer, const Writes& writes, int variable, Graph& graph) {
  const auto found = writes.find(variable);
  return (found == writes.end() ? importer.peek(variable) : found->second).captured_by(graph);
}

/// Writes the outputs of a node to the variables that `forms` describes.
void write_all(Importer& importer, const Writes& forms, const Values& outputs) {
  std::span<const Value> rest = outputs;
  for (const auto& [variable, form] : forms) importer.write(variable, form.with_parts(rest));
}

struct Arm {
  std::shared_ptr<Graph> graph;
  Writes writes{};
  /// Why it could not be translated.
  std::string failure{};
};

Arm translate_arm(Importer& importer, FunctionRef<void()> work) {
  Arm arm{std::make_shared<Graph>(&importer.graph())};
  try {
    arm.writes = importer.within(*arm.graph, work);
  } catch (const InputError& error) {
    arm.failure = error.what();
  } catch (const ModelError& error) {
    arm.failure = error.what();
  }
  return arm;
}

/// Makes `arm` a block that only fails, with results like those of `other`.
void replace_with_failure(Importer& importer, Arm& arm, const Graph& other) {
  Failure failure{arm.failure};
  for (const int result : other.results())
    failure.types.push_back({other.type(result).dtype, other.type(result).shape});
  arm.graph = std::make_shared<Graph>(&importer.graph());
  for (const Value result : arm.graph->apply(failure, {})) arm.graph->add_result(result);
}

/// Whether a value inside a loop's body is just `outer`, a value of the graph around it.
bool is_unchanged(Graph& body, Value inner, Value outer) {
  const Tensor &a = inner.type().value, &b = outer.type().value;
  if (!a.defined() || !b.defined()) return body.capture(outer).id == inner.id;
  return a.raw() == b.raw() && a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides();
}

/// The search for what a loop carries. It first assumes that nothing changes, and translates the body
/// again whenever that shows a variable to change, or to change its type or one of its sizes. So whatever is
/// the same in every round, be it a weight or a size, is as well known inside the loop as outside.
class Loop {
 public:
  Loop(Importer& importer, FunctionRef<Value()> body) : importer_(importer), translate_body_(body) {}

  /// Returns whether the assumptions held.
  bool attempt() {
    body_ = std::make_shared<Graph>(&importer_.graph());
    Value condition;
    const Writes writes = importer_.within(*body_, [&] {
      for (const auto& [variable, initial] : initial_) importer_.write(variable, add_parameters(variable));
      condition = as_condition(translate_body_());
    });
    body_->add_result(condition);

    for (const auto& [variable, initial] : initial_) {
      require(writes.contains(variable), "a variable is used outside the block that declares it");
    }
    bool held = true;
    for (const auto& [variable, written] : writes) {
      if (!importer_.is_read(variable)) continue;
      Binding last = written.captured_by(*body_);
      if (!initial_.contains(variable)) {
        if (is_invariant(last, importer_.peek(variable))) continue;
        initial_[variable] = importer_.peek(variable).captured_by(importer_.graph());
        held = false;
      }
      Binding& first = initial_[variable];
      conform(importer_.graph(), first, *body_, last);
      held &= widen(types_[variable], first.parts(), last.parts());
      for (const Value part : last.parts()) body_->add_result(part);
    }
    return held;
  }

  void finish(Value condition) {
    Values inputs{condition};
    for (const auto& [variable, initial] : initial_) append(inputs, initial.parts());
    append(inputs, body_->captured());
    write_all(importer_, initial_, importer_.graph().apply(While{body_}, inputs));
  }

 private:
  Binding add_parameters(int variable) {
    Values parameters;
    for (const Type& type : types_[variable]) parameters.push_back(body_->add_parameter(type));
    std::span<const Value> rest = parameters;
    return initial_[variable].with_parts(rest);
  }

  bool is_invariant(const Binding& last, const Binding& first) const {
    return last.kind == first.kind &&
           std::ranges::equal(last.parts(), first.parts(),
                              [&](Value inner, Value outer) { return is_unchanged(*body_, inner, outer); });
  }

  /// Makes `types` hold for both the first and the last values. Returns whether they did already.
  static bool widen(Types& types, const Values& first, const Values& last) {
    bool held = types.size() == first.size();
    types.resize(first.size(), {.present = false});
    for (size_t i = 0; i < types.size(); ++i) {
      Type& type = types[i];
      if (!type.present || type.dtype != first[i].dtype() || type.rank() != first[i].rank()) {
        type = {first[i].dtype(), first[i].shape()};
        held = false;
      }
      for (int axis = 0; axis < type.rank(); ++axis) {
        const int64_t size = type.shape[axis];
        if (size < 0 || (size == first[i].shape()[axis] && size == last[i].shape()[axis])) continue;
        type.shape[axis] = Shape::dynamic;
        held = false;
      }
    }
    return held;
  }

  Importer& importer_;
  FunctionRef<Value()> translate_body_;
  std::shared_ptr<Graph> body_;
  /// The carried variables as the loop starts, and the types of their parts in any round.
  Writes initial_;
  std::map<int, Types> types_;
};

}  // namespace

void branch(Importer& importer, Value condition, FunctionRef<void()> if_true, FunctionRef<void()> if_false) {
  condition = as_condition(condition);
  if (const std::optional<double> known = condition.type().scalar())
    return *known != 0 ? if_true() : if_false();

  std::array arms{translate_arm(importer, if_true), translate_arm(importer, if_false)};
  require(arms[0].failure.empty() || arms[1].failure.empty(), "{}", arms[0].failure);
  Writes forms;
  for (const Arm& arm : arms) {
    for (const auto& [variable, binding] : arm.writes) {
      if (importer.is_read(variable)) forms[variable];
    }
  }
  // An arm that fails has no say in the types.
  Arm& yes = arms[arms[0].failure.empty() ? 0 : 1];
  Arm& no = arms[arms[1].failure.empty() ? 1 : 0];
  for (auto& [variable, form] : forms) {
    form = final_binding(importer, yes.writes, variable, *yes.graph);
    if (&yes != &no) {
      Binding other = final_binding(importer, no.writes, variable, *no.graph);
      conform(*yes.graph, form, *no.graph, other);
      for (const Value part : other.parts()) no.graph->add_result(part);
    }
    for (const Value part : form.parts()) yes.graph->add_result(part);
  }

  Values inputs{condition};
  for (Arm& arm : arms) {
    if (!arm.failure.empty()) replace_with_failure(importer, arm, *yes.graph);
    append(inputs, arm.graph->captured());
  }
  write_all(importer, forms, importer.graph().apply(If{arms[0].graph, arms[1].graph}, inputs));
}

void loop(Importer& importer, Value condition, FunctionRef<Value()> body) {
  // A change reaches one more variable in each attempt, so this bounds a chain of copies.
  constexpr int max_attempts = 64;
  condition = as_condition(condition);
  if (condition.type().scalar() == 0.0) return;
  Loop search(importer, body);
  for (int attempts = 1; !search.attempt(); ++attempts) {
    require<UnsupportedError>(attempts < max_attempts, "a loop whose variables keep changing their types");
  }
  search.finish(condition);
}

}  // namespace sampan::formats
