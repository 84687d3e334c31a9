#include "ops/training/losses.h"

#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"
#include "ops/training/rows.h"
#include "ops/widen.h"

namespace sampan {
namespace {

constexpr double least_log = -100, infinity = std::numeric_limits<double>::infinity();

Value floored_log(Value x) { return unary(Unary::clamp, unary(Unary::log, x), least_log, infinity); }

void for_rows(const Call& call, int64_t rows, FunctionRef<void(int64_t row)> work) {
  call.context().parallel_ranges(rows, 4 * call.input(0).shape().back(), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) work(row);
  });
}

/// Checked for the gradient too: an array that shares their memory may have changed them since.
const int64_t* checked_labels(const Call& call, int64_t ignored) {
  const int64_t classes = call.input(0).shape().back(), *labels = call.input(1).data<int64_t>();
  for (int64_t i = 0, count = call.input(1).count(); i < count; ++i) {
    require(labels[i] == ignored || (labels[i] >= 0 && labels[i] < classes),
            "the label {} is not one of {} classes", labels[i], classes);
  }
  return labels;
}

/// (logits, labels, gradient): (softmax(logits) - one_hot(labels)) * gradient.
struct CrossEntropyGradient {
  static constexpr const char* name = "cross_entropy_gradient";
  int64_t ignored;

  Types infer(Inputs in) const { return {{in[0].dtype, in[0].shape}}; }

  void run(const Call& call) const {
    const int64_t classes = call.input(0).shape().back(), *labels = checked_labels(call, ignored);
    visit_float(call.output().dtype(), [&]<class T>(T) {
      for_rows(call, call.input(1).count(), [&](int64_t row) {
        T* const out = call.output().data<T>() + row * classes;
        const T weight = call.input(2).data<T>()[row];
        if (labels[row] == ignored) {
          std::fill_n(out, classes, T{});
          return;
        }
        scaled_softmax(call.context().kernels(), call.input(0).data<T>() + row * classes, classes, weight,
                       out);
        out[labels[row]] -= weight;
      });
    });
  }
};

}  // namespace

void require_wide_float(const Type& type, std::string_view what) {
  require(type.dtype == DType::f32 || type.dtype == DType::f64, "{} must be float32 or float64, not {}", what,
          type);
}

Value pick_labelled(Value x, Value labels, int64_t ignored) {
  const Value is_ignored = binary(Binary::equal, labels, squeeze(labels.builder->ints({ignored}), {0}));
  const Value places = apply_op(Gather{0, false}, {iota(size_along(x, -1)), where(is_ignored, 0, labels)});
  return where(is_ignored, 0, squeeze(take_along(x, unsqueeze(places, {-1}), x.rank() - 1), {-1}));
}

Types LogSoftmax::infer(Inputs in) const {
  require_wide_float(in[0], "the input");
  require(in[0].rank() > 0, "{} has no axis", in[0]);
  return {{in[0].dtype, in[0].shape}};
}

void LogSoftmax::run(const Call& call) const {
  const int64_t count = call.output().shape().back();
  visit_float(call.output().dtype(), [&]<class T>(T) {
    for_rows(call, call.output().count() / count, [&](int64_t row) {
      const T* const in = call.input(0).data<T>() + row * count;
      T* const out = call.output().data<T>() + row * count;
      const RowNorm<T> norm(call.context().kernels(), in, count);
      for (int64_t i = 0; i < count; ++i) out[i] = norm.log_share(in[i]);
    });
  });
}

Values LogSoftmax::expand(const Values& in) const { return {in[0] - log_sum_exp(in[0], {-1}, true)}; }

Values LogSoftmax::gradient(const Backward& b) const {
  return {b.gradient() - unary(Unary::exp, b.out[0]) * reduce(Reduce::sum, b.gradient(), {-1}, true)};
}

Types CrossEntropy::infer(Inputs in) const {
  require_wide_float(in[0], "the logits");
  require(in[0].rank() > 0, "{} has no classes", in[0]);
  Shape rows;
  for (int axis = 0; axis < in[0].rank() - 1; ++axis) rows.push_back(in[0].shape[axis]);
  require_type(in[1], DType::i64, rows, "the labels");
  return {{in[0].dtype, rows}};
}

void CrossEntropy::run(const Call& call) const {
  const int64_t classes = call.input(0).shape().back(), *labels = checked_labels(call, ignored);
  visit_float(call.output().dtype(), [&]<class T>(T) {
    for_rows(call, call.output().count(), [&](int64_t row) {
      const T* const in = call.input(0).data<T>() + row * classes;
      call.output().data<T>()[row] =
          labels[row] == ignored
              ? 0
              : -RowNorm<T>(call.context().kernels(), in, classes).log_share(in[labels[row]]);
    });
  });
}

Values CrossEntropy::expand(const Values& in) const {
  return {-pick_labelled(apply_op(LogSoftmax{}, {in[0]}), in[1], ignored)};
}

Values CrossEntropy::gradient(const Backward& b) const {
  return {apply_op(CrossEntropyGradient{ignored}, {b.in[0], b.in[1], b.gradient()})};
}

Types BinaryCrossEntropy::infer(Inputs in) const {
  require_wide_float(in[0], "the input");
  require_type(in[1], in[0].dtype, in[0].shape, "the label");
  return {{in[0].dtype, in[0].shape}};
}

void BinaryCrossEntropy::run(const Call& call) const {
  visit_float(call.output().dtype(), [&]<class T>(T) {
    const T *p = call.input(0).data<T>(), *y = call.input(1).data<T>();
    T* const out = call.output().data<T>();
    for (int64_t i = 0, count = call.output().count(); i < count; ++i) {
      require(p[i] >= 0 && p[i] <= 1, "the input must hold probabilities, but has {}", double{p[i]});
      out[i] = (y[i] - 1) * std::max<T>(std::log(1 - p[i]), least_log) -
               y[i] * std::max<T>(std::log(p[i]), least_log);
    }
  });
}

Values BinaryCrossEntropy::expand(const Values& in) const {
  return {(in[1] - 1) * floored_log(1 - in[0]) - in[1] * floored_log(in[0])};
}

Values BinaryCrossEntropy::gradient(const Backward& b) const {
  const Value p = b.in[0], y = b.in[1], g = b.gradient();
  return {b.wants(0) ? g * (p - y) / unary(Unary::clamp, p * (1 - p), 1e-12, infinity) : Value{},
          b.wants(1) ? g * (floored_log(1 - p) - floored_log(p)) : Value{}};
}

}  // namespace sampan
