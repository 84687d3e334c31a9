#include "cli/feed.h"

#include <algorithm>
#include <charconv>

#include "cli/npy.h"
#include "core/elements.h"
#include "runtime/engine.h"

namespace sampan::cli {
namespace {

Ints parse_numbers(std::string_view typed) {
  Ints numbers;
  size_t at = 0;
  while ((at = typed.find_first_not_of(",xX ()[]", at)) != typed.npos) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(typed.data() + at, typed.data() + typed.size(), number);
    require(error == std::errc() && number >= 0,
            "\"{}\" is not a list of whole numbers from 0 up, like 1,3,8", typed);
    numbers.push_back(number);
    at = end - typed.data();
  }
  return numbers;
}

/// For each input, the values that `items` give it.
std::vector<std::vector<std::string>> by_input(std::string_view flag, const std::vector<std::string>& items,
                                               const std::vector<TensorInfo>& declared) {
  std::vector<std::vector<std::string>> values(declared.size());
  for (const std::string& item : items) {
    size_t index = 0;
    while (index < declared.size() && !item.starts_with(declared[index].name + "=")) ++index;
    // A file's name may hold an equals sign too.
    std::error_code unknown;
    const bool unnamed = item.find('=') == item.npos || std::filesystem::exists(item, unknown);
    if (index < declared.size()) {
      values[index].push_back(item.substr(declared[index].name.size() + 1));
    } else if (declared.size() == 1 && unnamed) {
      values[0].push_back(item);
    } else {
      std::string names;
      for (const TensorInfo& info : declared) names += text("{}\"{}\"", names.empty() ? "" : ", ", info.name);
      fail("{} {} names no input: write NAME=VALUE, with one of the model's inputs ({})", flag, item, names);
    }
  }
  return values;
}

/// One item in a batch; pictures of 224 by 224, which the usual strides divide; sequences of 64.
Shape default_shape(Shape shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) shape[axis] = axis == 0 ? 1 : shape.rank() == 4 ? 224 : 64;
  }
  return shape;
}

/// Floats from 0 to 1. Integers are 0 or 1, so that they are valid indices into any table.
Tensor random_tensor(DType dtype, const Shape& shape, uint64_t& state) {
  Tensor tensor(dtype, shape);
  const int64_t count = tensor.count();
  const auto next = [&] {  // 24 bits of Knuth's 64-bit linear congruential generator
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<uint32_t>(state >> 40);
  };
  if (dtype == DType::f16 || dtype == DType::bf16) {
    // The bits of 0.5 with a random fraction.
    const uint32_t half = dtype == DType::f16 ? 0x3800 : 0x3f00,
                   fraction = dtype == DType::f16 ? 0x3ff : 0x7f;
    std::generate_n(static_cast<uint16_t*>(tensor.raw()), count, [&] { return half | (next() & fraction); });
    return tensor;
  }
  visit_dtype(dtype, [&]<class T>(T) {
    std::generate_n(tensor.data<T>(), count,
                    [&] { return static_cast<T>(is_float(dtype) ? next() * 0x1p-24 : next() >> 23); });
  });
  return tensor;
}

}  // namespace

Shape parse_shape(std::string_view typed) { return Shape(parse_numbers(typed)); }

void add_feed_flags(Command& command, Feed& feed) {
  // These take one value each time, so that MODEL may follow them.
  const Each add_shape = [&feed](const std::string& item) { feed.shapes.push_back(item); };
  const Each add_level = [&feed](const std::string& item) { feed.offsets.push_back(item); };
  const std::string heading = "Inputs (NAME= may be left out if the model has only one)";
  command.add_flags(heading, {{"-i,--input", &feed.files, "Inputs from .npy files", "NAME=FILE"}});
  if (feed.random) {
    command.add_flags(heading, {{"--shape", add_shape,
                                 "A random input's sizes, such as x=1,3,48,320 (repeatable)", "NAME=SIZES"}});
  }
  command.add_flags(heading, {{"--lod", add_level,
                               "One level of a sequence input's offsets, such as words=0,13,40 (repeatable)",
                               "NAME=OFFSETS"}});
}

std::vector<Input> make_inputs(const Feed& feed, const Model& model) {
  const std::vector<TensorInfo>& declared = model.inputs();
  const auto files = by_input("--input", feed.files, declared);
  const auto shapes = by_input("--shape", feed.shapes, declared);
  const auto offsets = by_input("--lod", feed.offsets, declared);
  std::vector<Input> inputs;
  uint64_t state = 1;
  for (size_t i = 0; i < declared.size(); ++i) {
    const TensorInfo& info = declared[i];
    require(files[i].size() + shapes[i].size() <= 1, "input \"{}\" is given more than once", info.name);
    Input input{.name = info.name};
    if (!files[i].empty()) {
      input.tensor = read_npy(files[i][0]);
    } else {
      require(feed.random, "input \"{0}\" is missing: add --input {0}=FILE.npy", info.name);
      const Shape shape = shapes[i].empty() ? default_shape(info.shape) : parse_shape(shapes[i][0]);
      input.tensor = random_tensor(info.dtype, shape, state);
      const int levels = Engine::of(model).lod_levels(i);
      if (levels > 0 && offsets[i].empty() && shape.rank() > 0) {
        // All its rows are one sequence.
        input.lod.assign(levels, {0, 1});
        input.lod.back()[1] = shape[0];
      }
    }
    for (const std::string& level : offsets[i]) input.lod.push_back(parse_numbers(level));
    inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace sampan::cli
