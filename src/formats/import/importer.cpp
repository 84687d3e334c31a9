#include "formats/import/importer.h"

#include <algorithm>

#include "core/trimmed.h"
#include "formats/import/site.h"
#include "formats/read.h"
#include "graph/failure.h"
#include "ops/math/elementwise.h"

namespace sampan::formats {
namespace {

constexpr std::string_view yield = "2.yield";
/// How often an op may be translated, on average. Each loop around it multiplies that by two or three.
constexpr int64_t max_translations = 256;

/// Restores a variable when it goes out of scope.
template <class T>
class Restore {
 public:
  explicit Restore(T& variable) : variable_(variable), saved_(variable) {}
  Restore(const Restore&) = delete;
  Restore& operator=(const Restore&) = delete;
  ~Restore() { variable_ = std::move(saved_); }

 private:
  T& variable_;
  T saved_;
};

int first_output(const Operation& operation) {
  // Legacy slots are in alphabetical order, so the main one has to be picked out.
  for (const Slot& slot : operation.outputs) {
    const bool is_main = slot.name == "Out" || slot.name == "Output" || slot.name == "Y";
    if (is_main && !slot.variables.empty()) return slot.variables[0];
  }
  const bool has_any = !operation.outputs.empty() && !operation.outputs[0].variables.empty();
  return has_any ? operation.outputs[0].variables[0] : -1;
}

}  // namespace

Network import_program(const Program& program, bool with_offsets) {
  return Importer(program).run(with_offsets);
}

Importer::Importer(const Program& program)
    : program_(program),
      uses_(program.variables.size()),
      allowance_(std::min<int64_t>(max_translations * static_cast<int64_t>(program.operation_count),
                                   4 * max_entries)) {
  entries_.reserve(2 * rules_.size());
  for (const Rule& rule : rules_) {
    std::string_view names = rule.names(program.dialect);
    while (!names.empty()) entries_.emplace(take_word(names, ' '), Entry{&rule});
  }
}

Network Importer::run(bool with_offsets) {
  require<ModelError>(!program_.blocks.empty(), "the file holds no graph");
  Network network{.graph = std::make_shared<Graph>(), .format = program_.format};
  scopes_.push_back({network.graph.get()});
  for (const std::string_view op : program_.newer_ops) entries_.erase(op);
  for (const Block& block : program_.blocks) {
    for (const Operation& operation : block.operations) survey(operation);
  }

  for (int id = 0; const Variable& variable : program_.variables) {
    if (variable.weight.defined() && is_read(id)) {
      const Value weight = graph().constant(variable.weight);
      write(id, Binding::of(weight));
      network.weights.push_back(weight.id);
    }
    ++id;
  }
  network.inputs = bind_inputs();
  try {
    translate(0);
  } catch (const Error&) {
    report_problems();  // The error may be a mere consequence of one.
    throw;
  }
  report_problems();

  require<ModelError>(!outputs_.empty(), "the graph has no outputs: it was not saved for inference");
  for (auto& [column, output] : outputs_) {
    graph().add_result(output.value);
    network.outputs.push_back(std::move(output.port));
    if (!with_offsets) continue;
    for (const Value level : output.offsets) {
      graph().add_result(level);
      network.outputs.push_back({std::string(offsets_output), DType::i64, {Shape::dynamic}});
    }
  }
  return network;
}

/// Counts the reads and writes of the op's variables, and notes it if it has no rule.
void Importer::survey(const Operation& operation) {
  for (const Slot& slot : operation.inputs) {
    for (const int variable : slot.variables) ++uses_[storage(variable)].reads;
  }
  for (const Slot& slot : operation.outputs) {
    for (const int variable : slot.variables) ++uses_[storage(variable)].writes;
  }
  if (entries_.contains(operation.type)) return;
  require<UnsupportedError>(!operation.type.starts_with("sampan_"),
                            "`sampan opt` wrote these files for viewing only, as their op {} shows: run the "
                            "original model, or make a .sampan file of it",
                            shown(operation.type));
  const bool is_newer = program_.newer_ops.contains(operation.type);
  problems_[text(is_newer ? "a newer version of the op {}" : "the op {}", shown(operation.type))].push_back(
      &operation);
}

std::vector<Port> Importer::bind_inputs() {
  struct Feed {
    int variable;
    std::string_view name;
  };
  std::multimap<int64_t, Feed> feeds;
  for (const Operation& operation : program_.blocks[0].operations) {
    if (operation.type != "feed" && operation.type != "data") continue;
    const int variable = first_output(operation);
    require<ModelError>(variable >= 0, "an input has no variable");
    const Attribute* column = operation.attribute("col");
    const Attribute* name = program_.dialect == Dialect::pir ? operation.attribute("name") : nullptr;
    feeds.emplace(column && !column->ints.empty() ? column->ints[0] : std::ssize(feeds),
                  Feed{variable, name ? name->string : program_.variables[variable].name});
  }
  require<UnsupportedError>(feeds.size() <= max_arguments, "there are more than {} inputs", max_arguments);

  std::vector<Port> ports;
  for (const auto& [column, feed] : feeds) {
    const Variable& variable = program_.variables[feed.variable];
    const std::string name = shown(feed.name);
    require<UnsupportedError>(
        variable.kind == Variable::tensor && variable.dtype,
        "the input \"{}\" is not a dense tensor of a supported dtype with at most {} axes", name,
        Shape::max_rank);
    require<ModelError>(std::ranges::count(ports, name, &Port::name) == 0, "two inputs are named \"{}\"",
                        name);
    Type type{*variable.dtype, variable.shape};
    std::ranges::fill(type.shape, Shape::dynamic);
    Binding binding = Binding::of(graph().add_parameter(type));
    for (int level = 0; level < variable.lod_levels; ++level) {
      binding.lod.push_back(graph().add_parameter({DType::i64, {Shape::dynamic}}));
    }
    write(feed.variable, std::move(binding));
    ports.push_back({name, *variable.dtype, variable.shape, variable.lod_levels});
  }
  return ports;
}

void Importer::add_output(int64_t column, std::string name, int variable) {
  require(depth_ == 1, "an output is given inside a block");
  const Binding binding = read(variable);
  require<UnsupportedError>(binding.kind == Binding::tensor, "an output that is a tensor array");
  const Value value = binding.values[0];
  Port port{std::move(name), value.dtype(), value.shape()};
  if (const std::optional<Type> type = declared(variable); type && type->rank() == value.rank()) {
    for (int axis = 0; axis < value.rank(); ++axis) {
      if (port.shape[axis] < 0) port.shape[axis] = type->shape[axis];
    }
  }
  outputs_.emplace(column, without_guess({std::move(port), value, binding.lod}));
}

void Importer::note_guessed_squeeze(Value guess, Value source, Ints axes) {
  if (scopes_.size() == 1) guesses_[guess.id] = {source, std::move(axes)};
}

/// If only elementwise ops lie between a guessed squeeze and the output, they are applied to the squeeze's
/// input, and each run drops the axes.
Importer::Output Importer::without_guess(Output output) const {
  std::vector<Op> pointwise;
  int id = output.value.id;
  while (!guesses_.contains(id)) {
    if (graph().producer(id) < 0) return output;
    const Node& node = graph().nodes()[graph().producer(id)];
    if (!node.op.as<Unary>() && !node.op.as<Cast>()) return output;
    pointwise.push_back(node.op);
    id = node.inputs[0];
  }
  const Guess& guess = guesses_.at(id);
  output.value = guess.source;
  for (; !pointwise.empty(); pointwise.pop_back()) output.value = apply_op(pointwise.back(), {output.value});
  output.port.loose_axes = guess.axes;
  return output;
}

const Binding& Importer::peek(int variable) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto found = scope->writes.find(storage(variable));
    if (found != scope->writes.end()) return found->second;
  }
  static const Binding nothing, no_items{Binding::list};
  return program_.variables[variable].kind == Variable::array ? no_items : nothing;
}

Binding Importer::read(int variable) const {
  const Binding& binding = peek(variable);
  if (binding.kind != Binding::unset) return binding.captured_by(graph());
  const Operation* writer = uses_[storage(variable)].left_by;
  if (writer && writer->blocks.empty() && writer->type != "select_input") {
    fail<UnsupportedError>("reading an auxiliary output of {}", shown(writer->type));
  }
  fail("\"{}\" is read, but nothing has written it", shown(program_.variables[variable].name));
}

void Importer::write(int variable, Binding binding) {
  if (binding.kind == Binding::tensor) {
    const Value value = binding.values[0];
    if (value.builder == &graph() && graph().name(value.id).empty()) {
      graph().set_name(value, shown(program_.variables[variable].name));
    }
  }
  scopes_.back().writes[storage(variable)] = std::move(binding);
}

std::optional<Type> Importer::declared(int variable) const {
  const Variable& declaration = program_.variables[variable];
  // To save memory, Lite gives one variable to many unrelated tensors.
  const bool is_shared = program_.is_lite && uses_[storage(variable)].writes > 1;
  if (!declaration.dtype || declaration.kind != Variable::tensor || is_shared) return std::nullopt;
  return Type{*declaration.dtype, declaration.shape};
}

Writes Importer::within(Graph& inner, FunctionRef<void()> work) {
  inner.set_origin(origin_);
  scopes_.push_back({&inner});
  try {
    work();
  } catch (...) {
    scopes_.pop_back();
    throw;
  }
  Writes writes = std::move(scopes_.back().writes);
  scopes_.pop_back();
  return writes;
}

std::vector<Binding> Importer::translate(int block, const std::vector<Binding>& arguments) {
  require(block >= 0 && block < std::ssize(program_.blocks) && (block > 0) == (depth_ > 0),
          "there is no inner block {}", block);
  require<UnsupportedError>(depth_ <= max_nesting, "blocks nested more than {} deep", max_nesting);
  const Block& source = program_.blocks[block];
  require(arguments.size() == source.arguments.size(), "the block takes {} arguments, not {}",
          source.arguments.size(), arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) write(source.arguments[i], arguments[i]);

  std::vector<Binding> results;
  {
    const Restore depth(depth_);
    const Restore origin(origin_);
    ++depth_;
    for (size_t index = 0; index < source.operations.size(); ++index)
      translate(source.operations[index], index);
  }
  graph().set_origin(origin_);
  if (!source.operations.empty() && source.operations.back().type == yield) {
    for (const Slot& operand : source.operations.back().inputs) {
      results.push_back(operand.variables.empty() ? Binding{}
                                                  : peek(operand.variables[0]).captured_by(graph()));
    }
  }
  if (block > 0) {
    // The block's own variables end with it. Looking through 64 variables costs about as much as an op.
    allowance_ -= std::ssize(scopes_.back().writes) / 64;
    std::erase_if(scopes_.back().writes,
                  [&](const auto& write) { return program_.variables[write.first].block == block; });
  }
  return results;
}

void Importer::translate(const Operation& operation, size_t index) {
  if (--allowance_ < 0) {
    problems_.try_emplace("loops whose nesting takes too long to analyse");
    fail<UnsupportedError>("the loops are nested too deep");
  }
  const int output = first_output(operation);
  origin_ = output < 0 ? text("op {} ({})", index, shown(operation.type))
                       : text("op {} ({} \"{}\")", index, shown(operation.type),
                              shown(program_.variables[output].name));
  graph().set_origin(origin_);
  // After the first problem, the rest is translated from declared types, only to find the other problems.
  try {
    if (entries_.contains(operation.type)) return apply_rule(operation);
  } catch (const UnsupportedError& error) {
    if (allowance_ < 0) throw;
    problems_[text("{}: {}", shown(operation.type), error.what())].push_back(&operation);
  } catch (...) {
    if (problems_.empty()) rethrow_at(origin_, Phase::load);
  }
  bind_stand_ins(operation);
}

void Importer::apply_rule(const Operation& operation) {
  Entry& entry = entries_.at(operation.type);
  if (!entry.signature) entry.signature.emplace(entry.rule->signature);
  Site::State state(*this, operation, *entry.rule, *entry.signature);
  Site site(state);
  entry.rule->translate(site);
  state.commit();
  for (const std::string& ignored : state.unhonoured()) {
    problems_[text("{}: {}", shown(operation.type), ignored)].push_back(&operation);
  }
}

/// Gives the outputs of an op that cannot be translated their declared types.
void Importer::bind_stand_ins(const Operation& operation) {
  for (const Slot& slot : operation.outputs) {
    for (const int variable : slot.variables) {
      const std::optional<Type> type = declared(variable);
      uses_[storage(variable)].left_by = nullptr;
      write(variable, type ? Binding::of(graph().apply(Failure{"unsupported", {*type}}, {})[0]) : Binding{});
    }
  }
}

void Importer::report_problems() const {
  if (problems_.empty()) return;
  std::string message;
  for (auto [problem, operations] : problems_) {
    std::ranges::sort(operations);
    const auto count = std::unique(operations.begin(), operations.end()) - operations.begin();
    message += count > 1 ? text("\n  {} ({} times)", problem, count) : text("\n  {}", problem);
  }
  if constexpr (!trimmed::keeps("all_rules")) trimmed::refuse(message);
  fail<UnsupportedError>("the model needs what Sampan lacks:{}", message);
}

}  // namespace sampan::formats
