// Inputs and outputs, copies, PIR's vectors, branches and loops.
#include "formats/import/flow.h"
#include "formats/import/site.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"

namespace sampan::formats {
namespace {

/// For ops that the importer sees to, and for those that only serve training or debugging.
void translate_nothing(Site& op) { op.state().all_inputs(); }

void translate_fetch(Site& op) {
  Importer& importer = op.state().importer;
  const int variable = op.state().variables("x")[0];
  const std::string own_name = shown(importer.program().variables[variable].name);
  importer.add_output(op.integer("col", 0), op.is_legacy() ? own_name : op.string("name", own_name),
                      variable);
}

void translate_copy(Site& op) {
  const Binding x = op.state().binding("x");
  if (x.kind == Binding::tensor) return op.set(x.values[0]);
  op.state().set_binding(0, x);
}

/// Lite's way of carrying a value into the next round of a loop.
void translate_write_back(Site& op) {
  Site::State& state = op.state();
  state.importer.write(state.variables("to")[0], state.binding("x"));
}

void translate_combine(Site& op) {
  Binding list{Binding::list};
  for (const Slot& operand : op.state().all_inputs()) {
    require(!operand.variables.empty(), "an operand is missing");
    const Binding item = op.state().importer.read(operand.variables[0]);
    if (item.kind != Binding::tensor && op.state().operation.inputs.size() == 1)
      return op.state().set_binding(0, item);
    require<UnsupportedError>(item.kind == Binding::tensor, "a list of tensor arrays");
    list.values.push_back(item.values[0]);
  }
  op.state().set_binding(0, list);
}

/// Exporters unpack every list, even an auxiliary one that we do not compute.
void translate_unpack(Site& op) {
  if (op.state().importer.peek(op.state().variables("x")[0]).kind == Binding::unset) return;
  for (int output = 0; const Value item : op.list("x")) op.set(output++, item);
}

void translate_pick(Site& op) {
  const Values items = op.list("x");
  const int64_t index = op.integer("index");
  require(index >= 0 && index < std::ssize(items), "there is no item {} in a list of {}", index,
          items.size());
  op.set(items[index]);
}

int block_of(const Site& op, size_t index) {
  const std::vector<int>& blocks = op.state().operation.blocks;
  require(index < blocks.size(), "a block is missing");
  return blocks[index];
}

/// Writes a PIR op's results at once, so that a branch or a loop sees them change.
void write_results(Site& op, std::span<const Binding> values) {
  Site::State& state = op.state();
  require(values.size() == state.operation.outputs.size(), "there are {} values for {} results",
          values.size(), state.operation.outputs.size());
  for (int index = 0; const Binding& value : values) {
    for (const int variable : state.output(index++)) state.importer.write(variable, value);
  }
}

void translate_if(Site& op) {
  Importer& importer = op.state().importer;
  const auto run = [&](size_t region) { write_results(op, importer.translate(block_of(op, region))); };
  branch(
      importer, op.input("condition"), [&] { run(0); }, [&] { run(1); });
}

void translate_conditional_block(Site& op) {
  Importer& importer = op.state().importer;
  Value condition;
  if (op.flag("is_scalar_condition")) {
    condition = op.input("condition");
  } else {
    condition = op.graph().scalar(DType::boolean, 1);
    for (const Value input : op.list("inputs")) {
      const Value count = reduce(Reduce::product, shape_of(input), {0}, false);
      condition = binary(Binary::bitwise_and, condition, cast(count, DType::boolean));
    }
  }
  branch(
      importer, condition, [&] { importer.translate(block_of(op, 0)); }, [] {});
}

/// Gives the op's output the one of `choices` at the place `mask`, counting from `first`.
void select(Site& op, Value mask, std::span<const int> choices, int first) {
  Importer& importer = op.state().importer;
  const auto take_first = [&] {
    for (const int variable : op.state().output(0)) importer.write(variable, importer.read(choices[0]));
  };
  if (choices.size() == 1) return take_first();
  mask = importer.graph().capture(mask);
  branch(importer, binary(Binary::equal, mask, scalar_like(mask, first)), take_first,
         [&] { select(op, mask, choices.subspan(1), first + 1); });
}

void translate_select_input(Site& op) {
  Site::State& state = op.state();
  const std::vector<int> choices =
      op.is_legacy() ? state.variables("a") : std::vector{state.variables("a")[0], state.variables("b")[0]};
  require<UnsupportedError>(choices.size() <= max_nesting, "more than {} choices", max_nesting);
  select(op, op.scalar_value("mask", DType::i32), choices, 0);
}

void translate_legacy_while(Site& op) {
  Importer& importer = op.state().importer;
  loop(importer, op.input("condition"), [&] {
    importer.translate(block_of(op, 0));
    return op.input("condition");
  });
}

/// The results serve as the loop's variables.
void translate_pir_while(Site& op) {
  Site::State& state = op.state();
  Importer& importer = state.importer;
  const Value condition = op.input("condition");
  require(!state.all_inputs().empty(), "the condition is missing");
  std::vector<Binding> values;
  for (const Slot& operand : std::span(state.all_inputs()).subspan(1)) {
    values.push_back(operand.variables.empty() ? Binding{} : importer.peek(operand.variables[0]));
  }
  write_results(op, values);
  for (const Slot& result : state.operation.outputs) {
    require(!result.variables.empty(), "a result is missing");
    importer.count_as_read(result.variables[0]);
  }
  loop(importer, condition, [&] {
    for (int index = 0; Binding & value : values) value = importer.peek(state.output(index++)[0]);
    const std::vector<Binding> next = importer.translate(block_of(op, 0), values);
    require(!next.empty() && next[0].kind == Binding::tensor, "the body gives no condition");
    write_results(op, std::span(next).subspan(1));
    return next[0].values[0];
  });
}

}  // namespace

Rules control_rules() {
  return {
      {"feed", "feed data", "; col shape dtype", translate_nothing},
      {"", "2.yield 2.stack_create 2.tuple_push 0.shadow_output", "; output_name", translate_nothing},
      {"assert", "assert", "; summarize", translate_nothing},
      {"fetch", "fetch", "x=X ; data_type", translate_fetch},
      {"assign share_data memcpy", "assign share_data memcpy memcpy_d2h memcpy_h2d", "x=X ; dst_place_type",
       translate_copy},
      {"", "assign_out", "x target", translate_copy},
      {"print", "print",
       "x=In ; first_n message summarize print_tensor_name print_tensor_type print_tensor_shape "
       "print_tensor_layout print_tensor_lod print_phase is_forward",
       translate_copy},
      {"write_back", "",
       "x=Src_LoDTensor|Src_LoDTensorArray to=Dst_LoDTensor|Dst_LoDTensorArray ; "
       "Dep_LoDTensor Dep_LoDTensorArray tensor_array_copy",
       translate_write_back},
      {"", "0.combine", "", translate_combine},
      {"", "0.split", "x", translate_unpack},
      {"", "0.slice", "x", translate_pick},
      {"", "if", "condition", translate_if},
      {"conditional_block conditional_block_infer", "",
       "; condition=Cond inputs=Input skip_eager_deletion_vars", translate_conditional_block},
      {"select_input", "select_input", "mask=Mask a=X b", translate_select_input},
      {"while", "", "; condition=Condition X skip_eager_deletion_vars", translate_legacy_while},
      {"", "while", "condition", translate_pir_while},
  };
}

}  // namespace sampan::formats
