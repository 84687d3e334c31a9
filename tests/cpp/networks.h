// Building small networks, and comparing tensors.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "isas.h"
#include "ops/math/elementwise.h"
#include "ops/nn/conv.h"
#include "runtime/engine.h"

namespace sampan {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  int64_t one_of(const Ints& choices) { return choices[between(0, std::ssize(choices) - 1)]; }

  /// Evenly between -size and size.
  Tensor tensor(const Shape& shape, float size = 1) {
    Tensor out(DType::f32, shape);
    std::generate_n(out.data<float>(), out.count(),
                    [&] { return size * (static_cast<float>(engine_() % 65537) / 32768 - 1); });
    return out;
  }

 private:
  std::minstd_rand engine_;
};

/// A network with one float input "x", of which only the rank is fixed.
class Sketch {
 public:
  explicit Sketch(int rank, unsigned seed = 1) : dice(seed), shape_(Ints(rank, Shape::dynamic)) {
    x = graph_->add_parameter({DType::f32, shape_});
  }

  Value constant(const Tensor& tensor) { return graph_->constant(tensor); }
  Value random(const Shape& shape, float size = 1) { return constant(dice.tensor(shape, size)); }

  /// A square convolution with "same" padding and a bias, whose outputs are about as large as its inputs.
  Value conv(Value in, int64_t inputs, int64_t outputs, int64_t side, int64_t stride = 1,
             int64_t groups = 1) {
    const Shape filter{outputs, inputs / groups, side, side};
    const Stepping axis{.stride = stride, .before = side / 2, .after = side / 2};
    const float size = std::sqrt(3.F / static_cast<float>(filter.count(1, 4)));
    return apply_op(Conv{{axis, axis}, groups}, {in, random(filter, size)}) + random({outputs}, 0.2F);
  }

  void output(Value value) {
    graph_->add_result(value);
    outputs_.push_back({"y", value.dtype(), value.shape()});
  }

  Model load(const Options& options) const {
    return Engine::make_model(
        {graph_, {{"x", DType::f32, shape_}}, outputs_, "sketch", "", {}, false, sparse}, options);
  }

  Dice dice;
  Value x;
  bool sparse = false;

 private:
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  Shape shape_;
  std::vector<Port> outputs_;
};

/// The largest difference as a share of the largest wanted value; infinite for a NaN or another size.
inline double relative_error(const Tensor& got, const std::vector<double>& want) {
  const std::vector<double> values = to_doubles(got);
  if (values.size() != want.size()) return INFINITY;
  double error = 0, size = 1e-300;
  for (size_t i = 0; i < want.size(); ++i) {
    error = std::max<double>(error, std::isnan(values[i]) ? INFINITY : std::abs(values[i] - want[i]));
    size = std::max(size, std::abs(want[i]));
  }
  return error / size;
}

}  // namespace sampan
