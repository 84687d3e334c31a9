#include "ops/sequence/recurrent.h"

#include <algorithm>
#include <numeric>

#include "kernels/dot_weights.h"
#include "kernels/matmul.h"
#include "ops/infer.h"

namespace sampan {
namespace {

enum Input : uint8_t { x_input, weights_input, extents_input, h_input, c_input, extra_input, steps_input };
using Packed = std::vector<kernels::DotWeights>;

// Takes some of the sequences through all their steps together. They come longest first, so that those still
// going at any step are the first few.
class Batch {
 public:
  /// Each member needs gates, a second product, h and c, and room to quantize one of those.
  static int64_t room(const Recurrent& op, int64_t members, int64_t size) {
    return kernels::multiply_scratch + round_up(members * ((op.gates() + 4) * size + 1) + size, 16);
  }

  Batch(const Recurrent& op, const Packed* packed, const Call& call, const Sequences& sequences,
        std::span<const int64_t> members, float* scratch)
      : op_(op),
        packed_(packed),
        call_(call),
        sequences_(sequences),
        members_(members),
        size_(call.input(weights_input).shape()[0]),
        width_(op.gates() * size_),
        extra_(call.has(extra_input) ? call.input(extra_input).data<float>() : nullptr),
        scratch_(scratch),
        gates_(scratch + kernels::multiply_scratch),
        spare_(gates_ + std::ssize(members) * width_),
        h_(spare_ + std::ssize(members) * size_),
        c_(h_ + std::ssize(members) * size_),
        active_(std::ssize(members)) {}

  void run() {
    load_state(h_input, h_);
    load_state(c_input, c_);
    for (int64_t step = 0; step < sequences_.length(members_[0]); ++step) {
      while (sequences_.length(members_[active_ - 1]) <= step) --active_;
      for (int64_t i = 0; i < active_; ++i) {
        std::copy_n(call_.input(x_input).data<float>() + row(i, step) * width_, width_, gates_ + i * width_);
      }
      op_.cell == Recurrent::simple ? step_simple() : op_.cell == Recurrent::gru ? step_gru() : step_lstm();
      for (int64_t i = 0; i < active_; ++i) store(i, 0, row(i, step));
    }
    for (int64_t i = 0; i < std::ssize(members_); ++i) store(i, 1, members_[i]);
  }

 private:
  int64_t row(int64_t i, int64_t step) const {
    return sequences_.row(members_[i], op_.reverse ? sequences_.length(members_[i]) - 1 - step : step);
  }

  void load_state(int input, float* state) const {
    for (const int64_t member : members_) {
      state = call_.has(input) ? std::copy_n(call_.input(input).data<float>() + member * size_, size_, state)
                               : std::fill_n(state, size_, 0.f);
    }
  }

  void store(int64_t i, int output, int64_t row) const {
    std::copy_n(h_ + i * size_, size_, call_.output(output).data<float>() + row * size_);
    if (op_.cell == Recurrent::lstm)
      std::copy_n(c_ + i * size_, size_, call_.output(output + 2).data<float>() + row * size_);
  }

  // to += states · the columns of U for `count` gates from `first`.
  void add_product(const float* states, int64_t first, int64_t count, float* to, int64_t to_row) const {
    if (packed_) return add_integer_product(states, (*packed_)[first == 0 ? 0 : 1], to, to_row);
    const kernels::Matrix weights{call_.input(weights_input).data<float>() + first * size_, width_};
    kernels::multiply(call_.context().kernels(),
                      {active_, size_, count * size_, {states, size_}, weights, to, to_row, true}, scratch_);
  }

  void add_integer_product(const float* states, const kernels::DotWeights& weights, float* to,
                           int64_t to_row) const {
    float *const words = c_ + std::ssize(members_) * size_, *const steps = words + active_ * size_;
    auto* const bytes = reinterpret_cast<uint8_t*>(steps + active_);
    for (int64_t i = 0; i < active_; ++i) {
      steps[i] = call_.context().kernels().encode_row(states + i * size_, size_, bytes);
      weights.dots().prepare(bytes, 0, 1, size_, words + i * size_, 0);
    }
    weights.multiply({words, active_, size_},
                     {.c = to, .c_step = to_row, .pixel_scales = steps, .addend = to, .addend_step = to_row},
                     nullptr);
  }

  void activate(Recurrent::Activation kind, float* x, int64_t count) const {
    using kernels::Function;
    if (kind == Recurrent::identity) return;
    const Function function = kind == Recurrent::relu   ? Function::clamp
                              : kind == Recurrent::tanh ? Function::tanh
                                                        : Function::sigmoid;
    call_.context().kernels().pass({function, 0, std::numeric_limits<float>::infinity(), x, x, 1, count});
  }

  void step_simple() const {
    add_product(h_, 0, 1, gates_, width_);
    activate(op_.candidate, gates_, active_ * size_);
    std::copy_n(gates_, active_ * size_, h_);
  }

  void step_gru() const {
    add_product(h_, 0, 2, gates_, width_);
    for (int64_t i = 0; i < active_; ++i) {
      float *r = gates_ + i * width_, *spare = spare_ + i * size_;
      activate(op_.gate, r, 2 * size_);
      if (op_.reset_first) {
        std::transform(r, r + size_, h_ + i * size_, spare, std::multiplies());
      } else {
        extra_ ? std::copy_n(extra_, size_, spare) : std::fill_n(spare, size_, 0.f);
      }
    }
    op_.reset_first ? add_product(spare_, 2, 1, gates_ + 2 * size_, width_)
                    : add_product(h_, 2, 1, spare_, size_);
    for (int64_t i = 0; i < active_; ++i) {
      float *r = gates_ + i * width_, *z = r + size_, *n = z + size_, *h = h_ + i * size_;
      if (!op_.reset_first) add_terms(r, spare_ + i * size_, n);
      activate(op_.candidate, n, size_);
      const float *gated = op_.gate_admits ? n : h, *other = op_.gate_admits ? h : n;
      for (int64_t j = 0; j < size_; ++j) h[j] = z[j] * gated[j] + (1 - z[j]) * other[j];
    }
  }

  void step_lstm() const {
    add_product(h_, 0, 4, gates_, width_);
    for (int64_t member = 0; member < active_; ++member) {
      float *i = gates_ + member * width_, *f = i + size_, *n = f + size_, *o = n + size_;
      float *h = h_ + member * size_, *c = c_ + member * size_;
      if (extra_) {
        add_terms(extra_, c, i);
        add_terms(extra_ + size_, c, f);
      }
      activate(op_.gate, i, 2 * size_);
      activate(op_.candidate, n, size_);
      for (int64_t j = 0; j < size_; ++j) h[j] = c[j] = f[j] * c[j] + i[j] * n[j];
      if (extra_) add_terms(extra_ + 2 * size_, c, o);
      activate(op_.gate, o, size_);
      activate(op_.squash, h, size_);
      std::transform(h, h + size_, o, h, std::multiplies());
    }
  }

  // sums += a · b
  void add_terms(const float* a, const float* b, float* sums) const {
    for (int64_t j = 0; j < size_; ++j) sums[j] += a[j] * b[j];
  }

  const Recurrent& op_;
  const Packed* packed_;
  const Call& call_;
  const Sequences& sequences_;
  std::span<const int64_t> members_;
  int64_t size_, width_;
  const float* extra_;
  float *scratch_, *gates_, *spare_, *h_, *c_;
  int64_t active_;
};

void run_batches(const Recurrent& op, const Packed* packed, const Call& call) {
  const Shape& shape = call.input(x_input).shape();
  const Tensor* extents = call.has(extents_input) ? &call.input(extents_input) : nullptr;
  const Sequences sequences = shape.rank() == 2 ? Sequences::packed(call.input(extents_input), shape[0])
                                                : Sequences::time_major(shape[1], shape[0], extents);
  const int64_t count = sequences.count(), size = call.output().shape().back();
  for (int output = 0; output < call.output_count() && shape.rank() == 3 && extents; output += 2) {
    std::fill_n(call.output(output).data<float>(), call.output(output).count(), 0.f);
  }
  Ints order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return sequences.length(a) > sequences.length(b); });

  Context& context = call.context();
  const int64_t share = ceil_div(count, context.threads()), batches = ceil_div(count, share);
  const int64_t room = Batch::room(op, share, size);
  float* scratch = context.scratch(batches * room);
  context.parallel(batches, [&](int64_t batch, int) {
    const auto members = std::span(order).subspan(batch * share, std::min(share, count - batch * share));
    Batch(op, packed, call, sequences, members, scratch + batch * room).run();
  });
}

}  // namespace

Types Recurrent::infer(Inputs in) const {
  require_rank(in[weights_input], 2, "the recurrent weights");
  const int64_t size = in[weights_input].shape[0], width = Shape{gates(), size}.count();
  require_type(in[weights_input], in.has(steps_input) ? DType::i8 : DType::f32, {size, width},
               "the recurrent weights");
  if (in.has(steps_input)) {
    require_type(in[steps_input], DType::f32, {width}, "the weights' steps");
    require(size <= kernels::DotWeights::max_terms, "an int8 state has at most {} elements",
            kernels::DotWeights::max_terms);
  }
  Shape shape = in[x_input].shape;
  const bool packed = shape.rank() == 2;
  require_type(in[x_input], DType::f32, packed ? Shape{any_size, width} : Shape{any_size, any_size, width},
               "the gates' inputs");
  const Shape state{packed ? count_sequences(in[extents_input]) : shape[1], size};
  if (!packed && in.has(extents_input))
    require_type(in[extents_input], DType::i64, {state[0]}, "the lengths");
  for (const int input : {h_input, c_input}) {
    if (in.has(input)) require_type(in[input], DType::f32, state, "the first state");
  }
  if (in.has(extra_input)) {
    require_type(in[extra_input], DType::f32, {Shape{cell == lstm ? 3 : 1, size}.count()},
                 cell == lstm ? "the peepholes" : "the bias");
  }
  shape.back() = size;
  const Type each{DType::f32, shape}, last{DType::f32, state};
  return cell == lstm ? Types{each, last, each, last} : Types{each, last};
}

void Recurrent::run(const Call& call) const {
  if (!call.has(steps_input)) return run_batches(*this, nullptr, call);
  PackedRecurrent(*this, call.input(weights_input), call.input(steps_input), call.context()).run(call);
}

PackedRecurrent::PackedRecurrent(const Recurrent& op, const Tensor& integers, const Tensor& steps,
                                 const Context& context)
    : recurrent(op) {
  const int64_t size = integers.shape()[0], width = integers.shape()[1];
  const std::vector<float> scales = to_floats(steps), zeros(size, 128);
  kernels::Packer packer(context.kernels(), context.memory().shared_from_this(), false);
  Packed parts;
  for (int64_t first = 0, count = op.cell == Recurrent::gru ? 2 * size : width; first < width;
       first += count) {
    parts.emplace_back(
        packer, *context.kernels().integers,
        kernels::DotWeights::Source{{.data = integers.strided({}, {}, first * integers.strides()[1]).raw(),
                                     .channels = size,
                                     .columns = std::min(count, width - first),
                                     .channel_step = integers.strides()[0],
                                     .column_step = integers.strides()[1],
                                     .scales = &scales[first]},
                                    zeros.data()});
  }
  weights = std::make_shared<const Packed>(std::move(parts));
}

void PackedRecurrent::run(const Call& call) const { run_batches(recurrent, weights.get(), call); }

double Recurrent::flops(Inputs in, const Types& out) const {
  return 2. * static_cast<double>(out[0].shape.count()) * static_cast<double>(in[weights_input].shape[1]);
}

}  // namespace sampan
