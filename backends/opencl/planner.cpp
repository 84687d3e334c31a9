#include "opencl/planner.h"

#include "opencl/functions.h"

namespace sampan::backend::opencl {

void Pending::then(std::string_view op, float a, float b) {
  steps.push_back({place_in(float_functions, op), 0, a, b});
}

void Pending::then(std::string_view op, Operand operand) {
  operands.push_back(std::move(operand));
  steps.push_back({place_in(float_functions, op), static_cast<cl_int>(operands.size())});
}

Ints walk_of(const Ints& numbers) {
  Ints walk(numbers.rbegin(), numbers.rend());
  walk.resize(8);
  return walk;
}

Planner::Planner(Workshop& workshop, const Graph& graph)
    : workshop_(workshop),
      graph_(graph),
      plan_(std::make_unique<Plan>(workshop)),
      made_(graph.tensors.size()),
      nothing_(plan_->add({.own = workshop.constant("nothing", [&] {
        return context().upload({0, 0, 0, 0});
      })})) {
  for (const Tensor& tensor : graph.tensors)
    decline_unless(tensor.count() <= 1 << 30, "a tensor has more than 2^30 elements");
  for (const int id : graph.inputs) {
    const Tensor& tensor = graph.tensors[id];
    const Value x = fresh(tensor.sizes, is_long(tensor.dtype) ? Storage::longs : Storage::floats);
    plan_->add_input(x.storage, tensor);
    set(id, x);
  }
}

std::unique_ptr<Plan> Planner::finish() {
  for (const int id : graph_.outputs) {
    const Tensor& tensor = graph_.tensors[id];
    plan_->add_output((is_long(tensor.dtype) ? longs(value(id)) : unpacked(value(id), 0)).storage, tensor);
  }
  plan_->assign_slots();
  return std::move(plan_);
}

Value Planner::value(int id) {
  if (auto* waiting = std::get_if<Pending>(&made_[id])) made_[id] = launch(std::move(*waiting));
  auto& x = std::get<Value>(made_[id]);
  if (!x.storage) x = constant(graph_.tensors[id]);
  return x;
}

void Planner::set(int id, std::variant<Value, Pending> made) { made_[id] = std::move(made); }

Pending* Planner::pending(int id) {
  return graph_.tensors[id].only_reader() >= 0 ? std::get_if<Pending>(&made_[id]) : nullptr;
}

Value Planner::texels(const Value& x) {
  const int64_t channels = channels_of(x.sizes());
  const bool is_texels = x.storage->form == Storage::texels;
  if (is_texels && x.view.is_dense() &&
      (channels == x.channels || (channels % 4 == 0 && x.channels % 4 == 0)))
    return {x.storage, channels, View::dense(x.sizes())};
  Value& out = copies_[{x.storage, x.channels, x.view.first, x.sizes(), x.view.strides}];
  if (out.storage) return out;
  out = fresh(x.sizes());
  const View rows = View{leading(x.sizes(), 1), leading(x.view.strides, 1)}.merged();
  plan_->launch(
      is_texels ? "copy" : "pack", line_of(out.storage->size),
      {out.storage, channels, x.storage, is_texels ? x.channels : x.storage->form == Storage::longs,
       x.view.first, channels == 1 ? 1 : x.view.strides.back(), walk_of(rows.sizes), walk_of(rows.strides)});
  return out;
}

Value Planner::longs(const Value& x) {
  if (x.view.is_dense()) return x;
  Value out = fresh(x.sizes(), Storage::longs);
  integers("copy", out, x, x);
  return out;
}

Value Planner::unpacked(const Value& x, int bits) {
  const Value from = x.storage->form == Storage::texels ? x : texels(x);
  Value out = fresh(x.sizes(), bits == 0 ? Storage::floats : Storage::longs);
  const View view = from.view.merged();
  plan_->launch("unpack", line_of(count_of(x.sizes())),
                {out.storage, bits, from.storage, from.channels, view.first, walk_of(view.sizes),
                 walk_of(view.strides)});
  return out;
}

Value Planner::reshaped(const Value& x, const Ints& sizes) {
  if (std::optional<View> view = x.view.reshaped(sizes)) return x.as(std::move(*view));
  return (x.storage->form == Storage::longs ? longs(x) : texels(x)).as(View::dense(sizes));
}

Value Planner::launch(Pending pending) {
  Value out = fresh(pending.sizes);
  Arguments& arguments = pending.arguments;
  arguments.insert(arguments.begin(), out.storage);
  if (!pending.blocks.empty()) arguments.emplace_back(table(pending.blocks));
  // A buffer cannot be empty.
  arguments.emplace_back(table(pending.steps.empty() ? std::vector<Step>(1) : pending.steps));
  arguments.emplace_back(pending.steps.size());
  pending.operands.resize(Pending::most_operands, {nothing_});
  for (const Operand& operand : pending.operands)
    arguments.insert(arguments.end(), {operand.storage, operand.spread});
  plan_->launch(pending.kernel, pending.work, std::move(arguments));
  return out;
}

// A spread serves if the axes that x has in full are neighbours. Otherwise it is expanded.
Operand Planner::operand(const Value& x, const Ints& sizes, size_t kept) {
  Ints own = x.sizes(), full = leading(sizes, kept);
  own.insert(own.begin(), sizes.size() - own.size(), 1);
  const size_t axes = full.size();
  size_t begin = 0, end = axes;
  while (begin < end && own[begin] == 1) ++begin;
  while (begin < end && own[end - 1] == 1) --end;
  if (!std::equal(own.begin() + begin, own.begin() + end, full.begin() + begin)) {
    full.insert(full.end(), own.begin() + axes, own.end());
    return operand(x.as(x.view.expanded(full)), sizes, kept);
  }
  return {texels(x).storage,
          {count_of({full.begin() + end, full.end()}), count_of(leading(own, kept)), channels_of(own), 0}};
}

void Planner::integers(std::string_view op, const Value& out, const Value& x, const Value& y, int bits) {
  plan_->launch("integers", line_of(count_of(out.sizes())),
                {out.storage, x.storage, y.storage, place_in(integer_functions, op), bits,
                 Ints{out.view.first, x.view.first, y.view.first, 0}, walk_of(out.sizes()),
                 walk_of(out.view.strides), walk_of(x.view.strides), walk_of(y.view.strides)});
}

Value Planner::fresh(const Ints& sizes, Storage::Form form) {
  const int64_t size =
      form == Storage::texels ? texels_of(sizes) : count_of(sizes) * (form == Storage::longs ? 8 : 4);
  return {plan_->add({form, size}), channels_of(sizes), View::dense(sizes)};
}

std::shared_ptr<Memory> Planner::shared(const Tensor& tensor, const std::string& layout,
                                        const std::function<Memory()>& make) {
  if (tensor.weight_id == 0) return std::make_shared<Memory>(make());
  std::string key = "weight " + std::to_string(tensor.weight_id) + " " + layout;
  for (const int64_t size : tensor.sizes) key += " " + std::to_string(size);
  return workshop_.constant(key, make);
}

Storage* Planner::packed(const Tensor& tensor, const std::string& layout,
                         const std::function<std::vector<float>()>& pack) {
  return plan_->add({.own = shared(tensor, layout, [&] { return context().upload(pack()); })});
}

Storage* Planner::table(const void* data, size_t bytes) {
  const std::string key = "table " + std::string(static_cast<const char*>(data), bytes);
  return plan_->add(
      {Storage::floats, 0, workshop_.constant(key, [&] { return context().buffer(bytes, data); })});
}

Value Planner::constant(const Tensor& tensor) {
  const int64_t count = tensor.count(), channels = channels_of(tensor.sizes);
  std::vector<std::byte> wide;
  const auto elements = [&]() -> const void* {
    if (is_narrow(tensor.dtype)) wide = widened(tensor.dtype, tensor.data, count);
    return wide.empty() ? tensor.data : wide.data();
  };
  const auto as_longs = [&] { return context().buffer(count * 8, elements()); };
  const auto as_texels = [&] {
    const auto* from = static_cast<const float*>(elements());
    std::vector<float> lanes(texels_of(tensor.sizes) * 4);
    for (int64_t row = 0; row < count / channels; ++row)
      std::copy_n(from + row * channels, channels, lanes.begin() + row * slices_of(channels) * 4);
    return lanes;
  };
  return {is_long(tensor.dtype) ? plan_->add({Storage::longs, 0, shared(tensor, "longs", as_longs)})
                                : packed(tensor, "rows", as_texels),
          channels, View::dense(tensor.sizes)};
}

}  // namespace sampan::backend::opencl
