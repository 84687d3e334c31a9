#include "harness.h"

#include <chrono>
#include <cmath>

#include "runtime/engine.h"

namespace sampan::fuzz {
namespace {

constexpr std::string_view marker = "\n--sampan--\n";
constexpr int64_t max_input_count = 1 << 16;

Bytes take_part(Bytes& rest) {
  const Bytes part = rest.first(std::min(formats::as_text(rest).find(marker), rest.size()));
  rest = rest.subspan(std::min(part.size() + marker.size(), rest.size()));
  return part;
}

Input make_input(const Port& port, Choices& choices) {
  Shape shape = port.shape;
  constexpr int64_t sizes[] = {4, 3, 2, 1, 0, 8, 17, 32};
  for (int64_t& size : shape) {
    if (size < 0 || choices.below(16) == 15) size = sizes[choices.below(std::size(sizes))];
  }
  require(shape.count() <= max_input_count, "the input is too large to be worth running");
  Input input{port.name, choices.tensor(port.dtype, shape)};
  const int64_t rows = shape.rank() > 0 ? shape[0] : 0;
  for (int level = 0; level < port.lod_levels; ++level) {
    input.lod.push_back({0, (rows / 2) ^ choices.integer(), level + 1 < port.lod_levels ? 2 : rows});
  }
  return input;
}

}  // namespace

Case::Case(const uint8_t* data, size_t size) : choices(reinterpret_cast<const std::byte*>(data), size) {
  graph = take_part(choices);
  weights = take_part(choices);
}

size_t Choices::below(size_t count) {
  size_t value = 0;
  for (size_t range = 1; range < count && any_left(); range <<= 8) {
    value = value << 8 | static_cast<size_t>(rest_[0]);
    rest_ = rest_.subspan(1);
  }
  return value % count;
}

int64_t Choices::integer() {
  constexpr int64_t values[] = {0,         1,         2,         3,          4,         5,
                                7,         9,         -1,        -2,         -3,        -10,
                                100,       1 << 12,   1 << 20,   INT32_MAX,  INT32_MIN, 1LL << 32,
                                1LL << 40, INT64_MAX, INT64_MIN, unknown_int};
  return values[below(std::size(values))];
}

double Choices::number() {
  constexpr double values[] = {0.5, -0.5, 1e-30, 1e30, -1e30, 1e300, INFINITY, -INFINITY, NAN};
  return below(2) == 0 ? static_cast<double>(integer()) : values[below(std::size(values))];
}

Tensor Choices::tensor(DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  if (dtype == DType::f16 || dtype == DType::bf16) return tensor;
  const bool is_wild = below(4) == 3;
  const double pattern[] = {1, 0, is_wild ? number() : 2, is_float(dtype) ? -0.75 : 1,
                            is_wild ? number() : 0};
  visit_dtype(dtype, [&]<class T>(T) {
    for (int64_t i = 0; i < shape.count(); ++i) tensor.data<T>()[i] = convert<T>(pattern[(i + 2) % 5]);
  });
  return tensor;
}

void exercise(Network network, Choices& choices) {
  using Clock = std::chrono::steady_clock;
  const std::vector<Port> ports = network.inputs;
  const Model model =
      Engine::make_model(std::move(network),
                         {.threads = 1, .memory_limit = size_t{16} << 20, .optimize = choices.below(4) != 3});
  for (int round = 0; round < 2; ++round) {
    std::vector<Input> inputs;
    inputs.reserve(ports.size());
    for (const Port& port : ports) inputs.push_back(make_input(port, choices));
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(50);
    try {
      model.run(inputs, {.should_stop = [&] { return Clock::now() > deadline; }});
    } catch (const Error&) {  // The model must still be usable in the next round.
    }
  }
}

}  // namespace sampan::fuzz
