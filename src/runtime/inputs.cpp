#include "runtime/inputs.h"

#include <algorithm>

#include "ops/copy.h"

namespace sampan {
namespace {

std::string names_of(const std::vector<Port>& ports) {
  std::string names;
  for (const Port& port : ports) names += text(names.empty() ? "\"{}\"" : ", \"{}\"", port.name);
  return names.empty() ? "nothing" : names;
}

const Input* find_input(const std::vector<Input>& inputs, const Port& port) {
  const auto found =
      std::find_if(inputs.begin(), inputs.end(), [&](const Input& in) { return in.name == port.name; });
  return found == inputs.end() ? nullptr : &*found;
}

Tensor made_dense(const Tensor& tensor, const Context& context) {
  // A caller's boolean may be any byte, where C++ allows only 0 and 1.
  const bool is_boolean = tensor.dtype() == DType::boolean;
  if (tensor.is_dense() && !is_boolean) return tensor;
  Tensor copy = context.temporary(tensor.dtype(), tensor.shape());
  copy_in_parallel(context, tensor, copy);
  if (is_boolean) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(copy.raw()), copy.bytes())) byte = byte != 0;
  }
  return copy;
}

/// Each level counts the entries of the next, and the last counts rows.
void check_offsets(const Input& input) {
  for (size_t level = 0; level < input.lod.size(); ++level) {
    const Ints& offsets = input.lod[level];
    const int64_t rows = input.tensor.rank() > 0 ? input.tensor.shape()[0] : 1;
    const int64_t end = level + 1 < input.lod.size() ? std::ssize(input.lod[level + 1]) - 1 : rows;
    require(!offsets.empty() && offsets.front() == 0 && offsets.back() == end &&
                std::is_sorted(offsets.begin(), offsets.end()),
            "level {} of the lod of \"{}\" must rise from 0 to {}", level, input.name, end);
  }
}

}  // namespace

std::vector<Tensor> bind_inputs(const std::vector<Port>& ports, const std::vector<Input>& inputs,
                                const Context& context) {
  for (const Input& input : inputs) {
    const auto port =
        std::find_if(ports.begin(), ports.end(), [&](const Port& p) { return p.name == input.name; });
    if (port == ports.end())
      fail("there is no input \"{}\"; the model takes {}", input.name, names_of(ports));
    require(find_input(inputs, *port) == &input, "the input \"{}\" is given twice", input.name);
  }
  std::vector<Tensor> arguments;
  for (const Port& port : ports) {
    const Input* input = find_input(inputs, port);
    if (!input || !input->tensor.defined())
      fail("the input \"{}\" is missing; the model takes {}", port.name, names_of(ports));
    const Tensor& tensor = input->tensor;
    require(tensor.dtype() == port.dtype, "the input \"{}\" must be {}, not {}", port.name, port.dtype,
            tensor.dtype());
    require(tensor.rank() == port.shape.rank(),
            "the input \"{}\" must have {} axes, as in {}, not the shape {}", port.name, port.shape.rank(),
            port.shape, tensor.shape());
    require(tensor.raw() != nullptr || tensor.count() == 0, "the input \"{}\" has no data", port.name);
    require(std::ssize(input->lod) <= port.lod_levels, "the input \"{}\" takes {} levels of lod, not {}",
            port.name, port.lod_levels, input->lod.size());
    check_offsets(*input);
    arguments.push_back(made_dense(tensor, context));
    for (int level = 0; level < port.lod_levels; ++level) {
      arguments.push_back(ints_tensor(level < std::ssize(input->lod) ? input->lod[level] : Ints()));
    }
  }
  return arguments;
}

std::string undeclared_sizes(const std::vector<Port>& ports, const std::vector<Input>& inputs) {
  for (const Port& port : ports) {
    const Input* input = find_input(inputs, port);
    if (!input || input->tensor.rank() != port.shape.rank()) continue;
    const Shape& shape = input->tensor.shape();
    if (!std::equal(shape.begin(), shape.end(), port.shape.begin(), may_equal)) {
      return text(" (the input \"{}\" has the shape {}, where the model declares {})", port.name, shape,
                  port.shape);
    }
  }
  return {};
}

}  // namespace sampan
