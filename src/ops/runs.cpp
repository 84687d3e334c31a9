#include "ops/runs.h"

#include <algorithm>
#include <utility>

#include "ops/widen.h"

namespace sampan {
namespace {

// A last axis shorter than this costs more in calls than a strided walk along the one before it.
constexpr int64_t short_run = 8;

struct Axis {
  int64_t size = 1;
  std::array<int64_t, Run::max_operands> step{};
};

// The axes, innermost first, with neighbours merged wherever every operand allows it.
struct Axes {
  std::array<Axis, Shape::max_rank> at{};
  int count = 0;
};

Axes merged_axes(std::initializer_list<const Tensor*> operands) {
  const Shape& shape = (*operands.begin())->shape();
  Axes axes;
  for (int back = 1; back <= shape.rank(); ++back) {
    Axis axis{shape[shape.rank() - back]};
    if (axis.size == 1) continue;
    bool continues = axes.count > 0;
    Axis& inner = axes.at[std::max(axes.count - 1, 0)];
    int i = 0;
    for (const Tensor* operand : operands) {
      const int own = operand->rank() - back;
      axis.step[i] = own >= 0 && operand->shape()[own] != 1 ? operand->strides()[own] : 0;
      continues = continues && axis.step[i] == inner.step[i] * inner.size;
      ++i;
    }
    if (continues) {
      inner.size *= axis.size;
    } else {
      axes.at[axes.count++] = axis;
    }
  }
  if (axes.at[0].size < short_run && axes.at[1].size > axes.at[0].size) std::swap(axes.at[0], axes.at[1]);
  return axes;
}

void advance(Run& run, const Axis& axis, int64_t places) {
  for (int i = 0; i < Run::max_operands; ++i) run.start[i] += axis.step[i] * places;
}

}  // namespace

void for_each_run(const Context& context, std::initializer_list<const Tensor*> operands,
                  FunctionRef<void(const Run&)> work) {
  const int64_t total = (*operands.begin())->count();
  if (total == 0) return;
  const Axes axes = merged_axes(operands);
  context.parallel_ranges(total, std::ssize(operands), [&](int64_t begin, int64_t end) {
    Run run{.step = axes.at[0].step};
    std::array<int64_t, Shape::max_rank> place{};
    for (int64_t a = 0, rest = begin; a < axes.count; rest /= axes.at[a++].size) {
      place[a] = rest % axes.at[a].size;
      advance(run, axes.at[a], place[a]);
    }
    for (; begin < end; begin += run.count) {
      run.count = std::min(axes.at[0].size - place[0], end - begin);
      work(run);
      advance(run, axes.at[0], -std::exchange(place[0], 0));
      for (int a = 1; a < axes.count; ++a) {
        advance(run, axes.at[a], 1);
        if (++place[a] < axes.at[a].size) break;
        advance(run, axes.at[a], -std::exchange(place[a], 0));
      }
    }
  });
}

void fill(const Tensor& tensor, double value) {
  copy_elements(broadcast_view(any_scalar(tensor.dtype(), value), tensor.shape()), tensor);
}

}  // namespace sampan
