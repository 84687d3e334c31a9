#include "graph/control.h"

namespace sampan {
namespace {

void require_present(Inputs in) {
  for (int i = 0; i < in.size(); ++i) require(in.has(i), "input {} is missing", i);
}

void check_condition(const Type& condition) {
  require(condition.dtype == DType::boolean && may_equal(condition.shape.count(), 1),
          "a condition must be one boolean, not {}", condition);
}

/// What holds for both `a` and `b`.
Type either(const Type& a, const Type& b, std::string_view what) {
  require<UnsupportedError>(a.dtype == b.dtype && a.rank() == b.rank(),
                            "{} is {} on one path and {} on another", what, a, b);
  Type out{a.dtype, a.shape};
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != b.shape[axis]) out.shape[axis] = Shape::dynamic;
  }
  return out;
}

}  // namespace

Types If::infer(Inputs in) const {
  require_present(in);
  check_condition(in[0]);
  const std::vector<int>&yes = then_block->results(), &no = else_block->results();
  require(yes.size() == no.size(), "the branches give {} and {} results", yes.size(), no.size());
  const size_t wanted = 1 + then_block->parameters().size() + else_block->parameters().size();
  require(static_cast<size_t>(in.size()) == wanted, "the condition and the branches take {} inputs, not {}",
          wanted, in.size());
  Types out;
  for (size_t i = 0; i < yes.size(); ++i) {
    out.push_back(either(then_block->type(yes[i]), else_block->type(no[i]), "a result"));
  }
  return out;
}

Types While::infer(Inputs in) const {
  require_present(in);
  check_condition(in[0]);
  const std::vector<int>&parameters = body->parameters(), &results = body->results();
  require(in.size() == std::ssize(parameters) + 1 && !results.empty() && std::ssize(results) <= in.size(),
          "the body takes {} values and gives {}, but the loop has {} inputs", parameters.size(),
          results.size(), in.size());
  check_condition(body->type(results[0]));
  Types out;
  for (int i = 1; i < std::ssize(results); ++i)
    out.push_back(either(in[i], body->type(results[i]), "a loop variable"));
  return out;
}

std::vector<std::shared_ptr<Graph>> blocks_of(const Op& op) {
  if (const auto* branch = op.as<If>()) return {branch->then_block, branch->else_block};
  if (const auto* loop = op.as<While>()) return {loop->body};
  return {};
}

}  // namespace sampan
