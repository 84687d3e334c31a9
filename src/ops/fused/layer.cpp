#include "ops/fused/layer.h"

#include <algorithm>

#include "ops/fused/band.h"
#include "ops/fused/cores.h"
#include "ops/fused/subnormals.h"

namespace sampan::fused {

Extent Extent::of(const Shape& shape, int rank) {
  const auto size = [&](int from_back) {
    return from_back < shape.rank() ? shape[shape.rank() - 1 - from_back] : 1;
  };
  if (rank == 4) return {size(3), size(2), size(1), size(0)};
  return {size(2), size(1), 1, size(0)};
}

void Job::spread(int64_t tasks, FunctionRef<void(int64_t, float*)> work) const {
  if (team)
    return team->parallel(tasks, [&](int64_t task, int thread) {
      [[maybe_unused]] const FlushSubnormals flush;
      work(task, scratch + thread * scratch_step);
    });
  for (int64_t task = 0; task < tasks; ++task) work(task, scratch);
}

void Job::spread_products(int64_t groups, int64_t panels,
                          FunctionRef<void(int64_t, kernels::Share, float*)> work) const {
  const int shares = groups > 1 ? 1 : static_cast<int>(std::min<int64_t>(threads(), panels));
  spread(groups * shares, [&](int64_t task, float* own) {
    work(task / shares, {static_cast<int>(task % shares), shares}, own);
  });
}

kernels::DotSink Job::dot_sink(const Extent& to, int64_t y, int64_t channel) const {
  const auto coding = [&](const Code* of) {
    kernels::Coding own = of ? of->coding() : kernels::Coding{};
    if (own.varies) own.scales += channel, own.zeros += channel;
    return own;
  };
  return {.c = bytes() + ((y - rows.begin) * to.row() + channel) * (code ? 1 : 4),
          .c_step = to.channels,
          .addend = addend ? addend->bytes(y) + channel * (addend_code ? 1 : 4) : nullptr,
          .addend_step = to.channels,
          .addend_coding = coding(addend_code),
          .activation = activation,
          .coding = coding(code)};
}

Types Layer::infer(Inputs in) const {
  Shape shape = core->shape(in);
  for (const Step& step : steps) {
    if (step.operand >= 0) shape = broadcast(shape, in[step.operand].shape);
  }
  if (addend_code) addend_code->check(in[steps[0].operand].shape);
  if (code) code->check(shape);
  return {{dtype(), shape}};
}

void Layer::run(const Call& call) const {
  Types types;
  std::vector<const Type*> pointers;
  std::vector<int> ids;
  std::vector<const Tensor*> tensors;
  types.reserve(call.input_count());
  for (int i = 0; i < call.input_count(); ++i) {
    pointers.push_back(&types.emplace_back(Type::of(call.input(i))));
    ids.push_back(i);
    tensors.push_back(&call.input(i));
  }
  tensors.push_back(&call.output());
  const Inputs in(pointers);
  const Shape& shape = call.output().shape();
  Context& context = call.context();
  if (Station::can_take(*this, in, shape)) {
    std::vector<Station> alone;
    alone.emplace_back(*this, in, ids, shape, call.input_count());
    return form_bands(std::move(alone), context.threads()).front().run(context, tensors);
  }

  // An operand is larger than the core's result, or an addend of bytes smaller, so the steps follow in a
  // layer of their own.
  Tensor addend;
  if (addend_code) {
    addend = evaluate(Decode{addend_code}, {tensors[steps[0].operand], 1}, context)[0];
    tensors[steps[0].operand] = &addend;
  }
  Tensor result = context.temporary(DType::f32, core->shape(in));
  Tensor* const output = &result;
  Layer{core}.run(Call(context, std::span(tensors).first(core->inputs()), {&output, 1}));
  const Tensor repeated = context.temporary(DType::f32, shape);
  copy_elements(broadcast_view(result, shape), repeated);
  tensors.pop_back();
  tensors.front() = &repeated;
  result = call.output();
  Layer{identity(), steps, code}.run(Call(context, tensors, {&output, 1}));
}

double Layer::flops(Inputs, const Types& out) const {
  return core->flops() * static_cast<double>(out[0].shape.count());
}

std::string Layer::describe() const {
  constexpr const char* names[] = {
      "affine", "clamp",       "leaky_relu", "hard_sigmoid", "hard_swish", "sigmoid",       "silu",
      "gelu",   "gelu_tanh",   "tanh",       "erf",          "exp",        "sqrt",          "rsqrt",
      "abs",    "reciprocal",  "square",     "add",          "subtract",   "subtract_from", "multiply",
      "divide", "divide_into", "maximum",    "minimum",      "prelu",      "add_product"};
  static_assert(std::size(names) == static_cast<size_t>(kernels::Function::add_product) + 1);
  std::string out = core->describe();
  for (const Step& step : steps)
    out += text(out.empty() ? "{}" : ", {}", names[static_cast<int>(step.function)]);
  if (code) out += out.empty() ? "quantize" : ", quantize";
  return out;
}

void run_core(std::shared_ptr<const Core> core, const Tensor& in, const Tensor& out, Context& context,
              const Tensor& sizes) {
  const Tensor* const inputs[] = {&in, &sizes};
  Tensor result = out;
  Tensor* const output = &result;
  Layer{std::move(core)}.run(Call(context, inputs, {&output, 1}));
}

}  // namespace sampan::fused
