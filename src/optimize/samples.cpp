#include "optimize/samples.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "core/memory.h"
#include "kernels/dispatch.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/index.h"

namespace sampan::optimize {
namespace {

Tensor converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Context context(std::make_shared<Memory>(), kernels::best());
  return evaluate(Cast{dtype}, {&tensor, 1}, context)[0];
}

/// The middle of part `index` of `parts` equal parts of `count` things.
size_t spread(size_t index, size_t parts, size_t count) { return (2 * index + 1) * count / (2 * parts); }

/// Arrays that the model does not take, such as labels, are left out.
Sample conformed(const Sample& given, const std::vector<Port>& ports) {
  Sample sample;
  for (const Port& port : ports) {
    const auto found = ports.size() == 1 && given.size() == 1
                           ? given.begin()
                           : std::ranges::find(given, port.name, &Input::name);
    require(found != given.end(), "there is no array for the input \"{}\"{}", port.name,
            ports.size() > 1 ? "; a model with several inputs takes them by name, as in a .npz file" : "");
    Input input{port.name, found->tensor, found->lod};
    Tensor& x = input.tensor;
    // A .npy file of uint16 is read as bfloat16, but here it is more likely a picture's pixels.
    require(x.dtype() != DType::bf16 || port.dtype == DType::bf16,
            "the input \"{}\" must be {}, ready for the model, not uint16 or bfloat16", port.name,
            port.dtype);
    if (is_float(x.dtype()) == is_float(port.dtype)) x = converted(x, port.dtype);
    require(x.dtype() == port.dtype, "the input \"{}\" must be {}, ready for the model, not {}", port.name,
            port.dtype, x.dtype());
    if (x.rank() + 1 == port.shape.rank()) {
      Shape one{1};
      for (const int64_t size : x.shape()) one.push_back(size);
      x = x.reshaped(one);
    }
    const auto levels = std::ranges::find(given, port.name + ".lod", &Input::name);
    if (levels != given.end()) input.lod = {to_ints(levels->tensor)};
    sample.push_back(std::move(input));
  }
  return sample;
}

/// The number of items, if the inputs are plainly a batch, and else 1.
int64_t items_in(const Sample& sample, const std::vector<Port>& ports) {
  if (sample.empty() || sample[0].tensor.rank() == 0) return 1;
  const int64_t count = sample[0].tensor.shape()[0];
  for (size_t i = 0; i < ports.size(); ++i) {
    const Shape &shape = sample[i].tensor.shape(), &declared = ports[i].shape;
    if (ports[i].lod_levels > 0 || shape.rank() < 2 || shape.rank() != declared.rank() || declared[0] > 1 ||
        shape[0] != count)
      return 1;
  }
  return count;
}

Sample item_of(Sample batch, int64_t index, int64_t count) {
  for (Input& input : batch) {
    Tensor& x = input.tensor;
    if (count > 1) {
      Shape shape = x.shape();
      shape[0] = 1;
      x = x.strided(shape, x.strides(), index * x.strides()[0]);
    }
    x = x.dense();
    if (x.dtype() != DType::f32) continue;
    require(
        std::all_of(x.data<float>(), x.data<float>() + x.count(), [](float v) { return std::isfinite(v); }),
        "the input \"{}\" holds a NaN or an infinity", input.name);
  }
  return batch;
}

/// Whether a dense tensor holds one number, or is a picture of one colour, with its channels first or last.
bool is_flat(const Tensor& x) {
  constexpr int64_t most_channels = 4;
  const auto is_channels = [&](int axis) { return x.rank() == 4 && x.shape()[axis] <= most_channels; };
  const size_t plane = x.bytes() / (is_channels(1) ? x.shape().count(0, 2) : 1);
  const size_t pixel = size_of(x.dtype()) * (!is_channels(1) && is_channels(3) ? x.shape()[3] : 1);
  const auto* bytes = static_cast<const std::byte*>(x.raw());
  for (size_t start = 0; start < x.bytes(); start += plane) {
    if (std::memcmp(bytes + start, bytes + start + pixel, plane - pixel) != 0) return false;
  }
  return plane > pixel;
}

/// For each value, the rows of the smallest table that it is an index into, or 0.
std::vector<int64_t> table_sizes(const Graph& graph) {
  std::vector<int64_t> rows(graph.value_count());
  const auto limit = [&](int id, int64_t size) {
    if (size > 0) rows[id] = rows[id] == 0 ? size : std::min(rows[id], size);
  };
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const auto* gather = node->op.as<Gather>();
    if (gather && is_float(graph.type(node->inputs[0]).dtype))
      limit(node->inputs[1], graph.type(node->inputs[0]).shape[gather->axis]);
    if (node->op.can_view() || node->op.as<Cast>()) limit(node->inputs[0], rows[node->outputs[0]]);
  }
  return rows;
}

}  // namespace

size_t for_each_sample(const Samples& samples, const std::vector<Port>& ports, size_t most,
                       const Progress& progress, std::string_view stage,
                       FunctionRef<void(const Sample&)> use) {
  const size_t sources = std::min(most, samples.names.size());
  size_t used = 0;
  for (size_t s = 0; s < sources; ++s) {
    const size_t source = spread(s, sources, samples.names.size());
    std::vector<Sample> batches = samples.read(source);
    // After the reading, so that a remark on how pictures are prepared comes before the bar.
    if (progress) progress(stage, s, sources);
    try {
      std::vector<size_t> starts = {0};
      for (Sample& batch : batches) {
        batch = conformed(batch, ports);
        starts.push_back(starts.back() + items_in(batch, ports));
      }
      const size_t count = std::min(starts.back(), (most - used) / (sources - s));
      for (size_t i = 0; i < count; ++i, ++used) {
        const size_t item = spread(i, count, starts.back());
        const size_t b = std::ranges::upper_bound(starts, item) - starts.begin() - 1;
        use(item_of(batches[b], static_cast<int64_t>(item - starts[b]),
                    static_cast<int64_t>(starts[b + 1] - starts[b])));
      }
    } catch (...) {
      rethrow_at(samples.names[source], Phase::run);
    }
  }
  if (progress) progress(stage, sources, sources);
  return used;
}

bool is_blank(const Sample& sample) {
  int64_t largest = 0;
  for (const Input& input : sample) largest = std::max(largest, input.tensor.count());
  const auto is_small_or_flat = [&](const Input& input) {
    return input.tensor.count() < largest || is_flat(input.tensor);
  };
  return largest > 0 && std::ranges::all_of(sample, is_small_or_flat);
}

Samples made_up_samples(const Network& network, int64_t length) {
  const std::vector<int64_t> sizes = table_sizes(*network.graph);
  std::vector<int64_t> tables;
  size_t parameter = 0;
  for (const Port& port : network.inputs) {
    tables.push_back(sizes[network.graph->parameters()[parameter]]);
    parameter += 1 + port.lod_levels;
  }
  const auto read = [ports = network.inputs, tables, length](size_t source) {
    // Beside tokens, any other input is most likely a mask.
    const bool has_tokens = std::ranges::any_of(tables, [](int64_t rows) { return rows > 0; });
    std::mt19937 random(source);
    Sample sample;
    for (size_t i = 0; i < ports.size(); ++i) {
      const Port& port = ports[i];
      Shape shape = port.shape;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] < 0) shape[axis] = axis == 0 && port.lod_levels == 0 ? 1 : length;
      }
      const Tensor numbers(DType::f64, shape);
      std::generate_n(numbers.data<double>(), numbers.count(), [&] {
        if (tables[i] > 0) return static_cast<double>(random() % tables[i]);
        return is_float(port.dtype) && !has_tokens ? static_cast<double>(random()) * 0x1p-31 - 1 : 1;
      });
      Lod lod(port.lod_levels, {0, 1});
      if (!lod.empty() && shape.rank() > 0) lod.back()[1] = shape[0];
      sample.push_back({port.name, converted(numbers, port.dtype), lod});
    }
    return std::vector<Sample>{sample};
  };
  constexpr size_t count = 8;
  return {std::vector<std::string>(count, "a made-up input"), read};
}

}  // namespace sampan::optimize
