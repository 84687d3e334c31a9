// Branches and loops. Paddle's blocks are open: they read the values around them, and take only what a loop
// carries.
#include "graph/control.h"

#include "formats/write/exporter.h"

namespace sampan::formats::writing {
namespace {

/// Writes `graph` into the block that is open, and gives what it yields.
Operands write_block(Exporter& out, const Graph& graph, std::span<const Value> arguments) {
  Values values(graph.value_count());
  for (size_t i = 0; const int id : graph.parameters()) {
    // A constant is written where it is first used, so the block needs a copy of its own.
    const Value argument = arguments[i++];
    values[id] = argument.type().value.defined() ? out.constant(argument.type().value) : argument;
  }
  return out.operands(out.apply_graph(graph, std::move(values)));
}

Values write_if(const Task& task, const If& op) {
  Document& document = task.document();
  const Operand condition = task.out.operand(task.in[0]);
  std::span<const Value> arguments = std::span(task.in).subspan(1);
  std::vector<Document::Block> blocks;
  for (const Graph* branch : {op.then_block.get(), op.else_block.get()}) {
    blocks.push_back(
        document.block({}, [&](const Operands&) { return write_block(task.out, *branch, arguments); }));
    arguments = arguments.subspan(branch->parameters().size());
  }
  return task.out.values(document.add_control("if", {condition}, blocks, task.results));
}

Values write_while(const Task& task, const While& op) {
  Document& document = task.document();
  // Paddle wants a loop's variable declared alike wherever it appears.
  const auto declared = [&](Operands operands) {
    for (size_t i = 0; i < task.results.size(); ++i) {
      Operand& variable = operands[i + 1];
      if (variable.shape != task.results[i].shape)
        variable = document.add("assign", {variable}, {}, task.results[i]);
    }
    return operands;
  };
  const auto captured = task.in.begin() + 1 + std::ssize(task.results);
  const Operands inputs = declared(task.out.operands({task.in.begin(), captured}));
  const Document::Block body = document.block(task.results, [&](const Operands& carried) {
    Values arguments = task.out.values(carried);
    arguments.insert(arguments.end(), captured, task.in.end());
    return declared(write_block(task.out, *op.body, arguments));
  });
  return task.out.values(document.add_control("while", inputs, {body}, task.results));
}

}  // namespace

Values write_control(const Task& task) {
  if (const auto* op = task.op.as<If>()) return write_if(task, *op);
  if (const auto* op = task.op.as<While>()) return write_while(task, *op);
  return {};
}

}  // namespace sampan::formats::writing
