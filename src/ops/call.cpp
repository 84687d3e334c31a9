#include "ops/call.h"

#include <algorithm>

#include "core/memory.h"
#include "core/thread_pool.h"

namespace sampan {

Context::Context(std::shared_ptr<Memory> memory, const kernels::Kernels& kernels, ThreadPool* pool)
    : memory_(std::move(memory)), kernels_(&kernels), pool_(pool) {}

int Context::threads() const { return pool_ ? pool_->threads() : 1; }

Tensor Context::temporary(DType dtype, const Shape& shape) const { return memory_->tensor(dtype, shape); }

float* Context::scratch(int64_t count) {
  if (count > scratch_count_) {
    scratch_ = nullptr;
    scratch_count_ = 0;
    scratch_ = memory_->allocate(Shape{count}.count() * sizeof(float));
    scratch_count_ = count;
  }
  return reinterpret_cast<float*>(scratch_.get());
}

void Context::parallel(int64_t tasks, FunctionRef<void(int64_t, int)> work) const {
  if (pool_) return pool_->run(tasks, work);
  for (int64_t task = 0; task < tasks; ++task) work(task, 0);
}

void Context::parallel_ranges(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> work) const {
  // Handing work to another core costs about as much as touching this many elements.
  constexpr double worthwhile = 16384;
  const double shares = static_cast<double>(count) * static_cast<double>(cost) / worthwhile;
  const int64_t tasks = std::min(count, static_cast<int64_t>(std::clamp<double>(shares, 1, threads())));
  parallel(tasks, [&](int64_t task, int) { work(count * task / tasks, count * (task + 1) / tasks); });
}

const Tensor& Call::allocate(int index, DType dtype, const Shape& shape) const {
  Tensor& output = *outputs_[index];
  if (!output.defined()) output = context_.temporary(dtype, shape);
  require<Error>(output.dtype() == dtype && output.shape() == shape,
                 "output {} was planned as {}, but is {}{}", index, Type::of(output), dtype, shape);
  return output;
}

}  // namespace sampan
