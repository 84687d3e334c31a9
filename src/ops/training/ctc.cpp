// The forward-backward algorithm of Graves et al. (2006), on logarithms in float64.
#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/views.h"
#include "ops/training/losses.h"
#include "ops/training/rows.h"
#include "ops/widen.h"

namespace sampan {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();

double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == never ? a : a + std::log1p(std::exp(b - a));
}

/// A sample's states are its labels, with a blank before, between and after them.
struct States {
  const int64_t* labels;
  int64_t count, blank;

  int64_t label(int64_t s) const { return s % 2 == 0 ? blank : labels[s / 2]; }
  /// Whether a path may go straight from state s - 2 to s.
  bool can_skip_to(int64_t s) const { return s >= 2 && s < count && label(s) != label(s - 2); }
};

/// One sample's part of the logits and of their gradient.
template <class T>
struct Frames {
  const T* logits;
  T* gradient;
  int64_t count, classes, step;
};

/// Returns the loss, and writes its gradient times `factor`. `table` has room for two numbers for each frame
/// and state.
template <class T>
double align(const kernels::Kernels& kernels, const States& states, const Frames<T>& frames, T factor,
             double* table) {
  const int64_t width = states.count, last = frames.count - 1;
  double *const emitted = table, *const paths = table + frames.count * width;
  for (int64_t t = 0; t <= last; ++t) {
    const T* const row = frames.logits + t * frames.step;
    const RowNorm<T> norm(kernels, row, frames.classes);
    for (int64_t s = 0; s < width; ++s) {
      double before = s < 2 ? 0 : never;
      if (t > 0) {
        const double* const from = paths + (t - 1) * width + s;
        before = s > 0 ? log_add(from[0], from[-1]) : from[0];
        if (states.can_skip_to(s)) before = log_add(before, from[-2]);
      }
      emitted[t * width + s] = norm.log_share(row[states.label(s)]);
      paths[t * width + s] = before + emitted[t * width + s];
    }
  }
  const double* const end = paths + frames.count * width;
  const double total = width > 1 ? log_add(end[-1], end[-2]) : end[-1];
  if (total == never) return 0;

  // Going back, each row of `emitted` comes to include all that can follow it.
  for (int64_t t = last; t >= 0; --t) {
    T* const gradient = frames.gradient + t * frames.step;
    scaled_softmax(kernels, frames.logits + t * frames.step, frames.classes, factor, gradient);
    for (int64_t s = 0; s < width; ++s) {
      double after = s >= width - 2 ? 0 : never;
      if (t < last) {
        const double* const to = emitted + (t + 1) * width + s;
        after = s + 1 < width ? log_add(to[0], to[1]) : to[0];
        if (states.can_skip_to(s + 2)) after = log_add(after, to[2]);
      }
      emitted[t * width + s] += after;
      gradient[states.label(s)] -= static_cast<T>(std::exp(paths[t * width + s] + after - total)) * factor;
    }
  }
  return -total;
}

}  // namespace

Types Ctc::infer(Inputs in) const {
  require_wide_float(in[0], "the logits");
  require_rank(in[0], 3, "the logits");
  const int64_t batch = in[0].shape[1], classes = in[0].shape[2];
  require_type(in[1], DType::i64, {batch, any_size}, "the labels");
  require_type(in[2], DType::i64, {batch}, "the input lengths");
  require_type(in[3], DType::i64, {batch}, "the label lengths");
  require(blank >= 0 && (classes < 0 || blank < classes), "the blank {} is not one of {} classes", blank,
          classes);
  return {{in[0].dtype, {batch}}, {in[0].dtype, in[0].shape}};
}

void Ctc::run(const Call& call) const {
  Context& context = call.context();
  const Shape& shape = call.input(0).shape();
  const int64_t time = shape[0], batch = shape[1], classes = shape[2], room = call.input(1).shape()[1];
  const Ints labels = to_ints(call.input(1)), frames = to_ints(call.input(2)),
             lengths = to_ints(call.input(3));
  int64_t widest = 1;
  for (int64_t n = 0; n < batch; ++n) {
    require(frames[n] >= 0 && frames[n] <= time, "an input length is {}, but there are {} frames", frames[n],
            time);
    require(lengths[n] >= 0 && lengths[n] <= room, "a label length is {}, but there are {} labels",
            lengths[n], room);
    for (int64_t i = n * room; i < n * room + lengths[n]; ++i) {
      require(labels[i] >= 0 && labels[i] < classes && labels[i] != blank,
              "the label {} is the blank, or not one of {} classes", labels[i], classes);
    }
    widest = std::max(widest, 2 * lengths[n] + 1);
  }
  const Tensor tables = context.temporary(DType::f64, {context.threads(), 2, time, widest});
  visit_float(call.output().dtype(), [&]<class T>(T) {
    T* const gradient = call.output(1).data<T>();
    std::fill_n(gradient, call.output(1).count(), T{});
    context.parallel(batch, [&](int64_t n, int thread) {
      T& loss = call.output().data<T>()[n];
      loss = 0;
      if (frames[n] == 0) return;
      const Frames<T> own{call.input(0).data<T>() + n * classes, gradient + n * classes, frames[n], classes,
                          batch * classes};
      loss = static_cast<T>(align<T>(context.kernels(), {labels.data() + n * room, 2 * lengths[n] + 1, blank},
                                     own, per_frame ? 1 / static_cast<T>(frames[n]) : 1,
                                     tables.data<double>() + 2 * time * widest * thread));
    });
  });
}

Values Ctc::gradient(const Backward& b) const { return {b.out[1] * unsqueeze(b.gradient(), {1})}; }

}  // namespace sampan
