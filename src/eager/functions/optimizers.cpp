// The optimizers' updates: in place, outside the tape, and in one pass over memory. Each begins with the
// parameter and its gradient, which is taken times `scale`.
#include <algorithm>
#include <array>
#include <cmath>

#include "eager/compute.h"
#include "eager/functions/tables.h"
#include "kernels/kernels.h"
#include "ops/infer.h"
#include "ops/training/losses.h"
#include "ops/widen.h"

namespace sampan::eager {
namespace {

/// So many elements of each tensor stay in the first cache between two loops.
constexpr int64_t block = 1024;

/// A parameter, its gradient, and up to two moments.
using Tensors = std::array<Tensor, 4>;
constexpr int gradient_place = 1;

/// Calls `work` on blocks of the first `count` arguments, which it may change, all but the gradient.
void update_blocks(const Arguments& a, int count,
                   FunctionRef<void(const Tensors&, int64_t at, int64_t size)> work) {
  Settings& settings = a.session().settings();
  require(!settings.trace, "a trace cannot hold an optimizer's step");
  require_wide_float(a(0).type(), "a parameter");
  Tensors all;
  for (int i = 0; i < count; ++i) {
    require_type(a(i).type(), a(0).dtype(), a(0).shape(), "a gradient or a moment");
    const Var var = a.session().leave(a(i));
    require(i == gradient_place || !var->is_read_only, "the tensor shares a read-only buffer");
    all[i] = dense(settings, var->data());
  }
  const int64_t size = all[0].count();
  settings.work_on(size, [&] {
    settings.context().parallel_ranges(ceil_div(size, block), block * count, [&](int64_t begin, int64_t end) {
      for (int64_t at = begin * block; at < end * block; at += block)
        work(all, at, std::min(block, size - at));
    });
  });
  for (int i = 0; i < count; ++i) {
    if (i == gradient_place) continue;
    const Var var = a.session().leave(a(i));
    if (!var->data().is_dense()) a.overwrite(a(i), a.session().constant(all[i]));
    ++var->version()->count;
  }
}

/// Calls `work(size, parameter, gradient, first moment, second moment)` with pointers into each block.
template <class F>
Values update(const Arguments& a, int count, F work) {
  update_blocks(a, count, [&](const Tensors& all, int64_t at, int64_t size) {
    visit_float(all[0].dtype(), [&]<class T>(T) {
      const auto part = [&](int i) { return i < count ? all[i].data<T>() + at : nullptr; };
      work(size, part(0), part(1), part(2), part(3));
    });
  });
  return {};
}

Values sgd(const Arguments& a) {
  return update(a, 2, [&]<class T>(int64_t size, T* p, T* g, T*, T*) {
    const T scale = a[2].number, rate = a[3].number, decay = a[4].number;
    for (int64_t i = 0; i < size; ++i) p[i] -= rate * (g[i] * scale + decay * p[i]);
  });
}

Values momentum(const Arguments& a) {
  return update(a, 3, [&]<class T>(int64_t size, T* p, T* g, T* velocity, T*) {
    const T scale = a[3].number, rate = a[4].number, decay = a[5].number, mu = a[6].number;
    const T of_gradient = a[7].flag() ? rate : 0, of_velocity = a[7].flag() ? rate * mu : rate;
    for (int64_t i = 0; i < size; ++i) {
      const T gradient = g[i] * scale + decay * p[i], v = mu * velocity[i] + gradient;
      velocity[i] = v;
      p[i] -= of_gradient * gradient + of_velocity * v;
    }
  });
}

Values adam(const Arguments& a) {
  const kernels::Kernels& kernels = a.session().settings().context().kernels();
  const double beta1 = a[7].number, beta2 = a[8].number, step = a[10].number;
  const double unbias1 = 1 - std::pow(beta1, step), unbias2 = std::sqrt(1 - std::pow(beta2, step));
  const double of_parameter = a[11].flag() ? a[6].number : 0, of_gradient = a[6].number - of_parameter;
  return update(a, 4, [&]<class T>(int64_t size, T* p, T* g, T* mean, T* square) {
    const T scale = a[4].number, rate = a[5].number * unbias2 / unbias1;
    const T kept = 1 - a[5].number * of_parameter, decay = of_gradient;
    const T old1 = beta1, new1 = 1 - beta1, old2 = beta2, new2 = 1 - beta2, epsilon = a[9].number * unbias2;
    for (int64_t i = 0; i < size; ++i) {
      const T gradient = g[i] * scale + decay * p[i];
      mean[i] = old1 * mean[i] + new1 * gradient;
      square[i] = old2 * square[i] + new2 * gradient * gradient;
    }
    T roots[block];
    if constexpr (sizeof(T) == 4) {
      kernels.pass({kernels::Function::sqrt, 0, 0, square, roots, 1, size});
    } else {
      for (int64_t i = 0; i < size; ++i) roots[i] = std::sqrt(square[i]);
    }
    for (int64_t i = 0; i < size; ++i) p[i] = p[i] * kept - rate * mean[i] / (roots[i] + epsilon);
  });
}

/// In float64, where an exploding gradient's squares do not overflow.
Values sum_of_squares(const Arguments& a) {
  require_wide_float(a(0).type(), "a gradient");
  const Tensor x = dense(a.session().settings(), a.session().leave(a(0))->data());
  std::array<double, 8> sums{};
  visit_float(x.dtype(), [&]<class T>(T) {
    const T* in = x.data<T>();
    int64_t left = x.count();
    for (; left >= 8; left -= 8, in += 8) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) sums[i] += double{in[i]} * in[i];
    }
    for (int i = 0; i < left; ++i) sums[0] += double{in[i]} * in[i];
  });
  double sum = 0;
  for (const double part : sums) sum += part;
  return {a.builder().scalar(DType::f64, sum)};
}

constexpr Function table[] = {
    {"_sgd(param: Tensor, grad: Tensor, scale: float, rate: float, decay: float) -> Any", "One step of SGD.",
     sgd},
    {"_momentum(param: Tensor, grad: Tensor, velocity: Tensor, scale: float, rate: float, decay: float, "
     "momentum: float, nesterov: bool) -> Any",
     "One step of Momentum.", momentum},
    {"_adam(param: Tensor, grad: Tensor, moment1: Tensor, moment2: Tensor, scale: float, rate: float, "
     "decay: float, beta1: float, beta2: float, epsilon: float, step: float, decays_parameter: bool) -> Any",
     "One step of Adam, counted from 1. AdamW decays the parameter, and Adam its gradient.", adam},
    {"_sum_of_squares(x: Tensor) -> Tensor", "The square of x's length, outside the tape.", sum_of_squares},
};

}  // namespace

Functions optimizer_functions() { return table; }

}  // namespace sampan::eager
