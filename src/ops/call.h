// What an op's `run` is given: its tensors, threads, memory and vector kernels.
#pragma once

#include <span>

#include "core/function_ref.h"
#include "ops/type.h"

namespace sampan {

class Memory;
class ThreadPool;
namespace kernels {
struct Kernels;
}

/// What ops draw on while they run. It belongs to one run at a time.
class Context {
 public:
  Context(std::shared_ptr<Memory> memory, const kernels::Kernels& kernels, ThreadPool* pool = nullptr);
  virtual ~Context() = default;

  Memory& memory() const { return *memory_; }
  const kernels::Kernels& kernels() const { return *kernels_; }
  int threads() const;

  /// An uninitialised dense tensor on the model's account.
  Tensor temporary(DType dtype, const Shape& shape) const;
  /// Uninitialised, aligned room for `count` floats, valid until the next call of this function.
  float* scratch(int64_t count);

  /// See ThreadPool::run.
  void parallel(int64_t tasks, FunctionRef<void(int64_t task, int thread)> work) const;
  /// Covers [0, count) with ranges, on several threads if that pays: `cost` is the work for one item, in
  /// elements touched.
  void parallel_ranges(int64_t count, int64_t cost, FunctionRef<void(int64_t begin, int64_t end)> work) const;

  /// Throws Interrupted if the caller wants the run to stop. For loops that may be long; calling thread only.
  virtual void check_interrupt() {}

 protected:
  void use_pool(ThreadPool* pool) { pool_ = pool; }

 private:
  std::shared_ptr<Memory> memory_;
  const kernels::Kernels* kernels_;
  ThreadPool* pool_;
  std::shared_ptr<std::byte> scratch_;
  int64_t scratch_count_ = 0;
};

/// One execution of an op. Inputs are dense, have passed `infer`, and must not be written. Outputs are
/// dense, uninitialised and overlap nothing. An op is not called if all its outputs are known to be empty.
class Call {
 public:
  Call(Context& context, std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs)
      : context_(context), inputs_(inputs), outputs_(outputs) {}

  Context& context() const { return context_; }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  bool has(int index) const { return index < input_count() && inputs_[index]->defined(); }
  const Tensor& input(int index) const { return *inputs_[index]; }

  int output_count() const { return static_cast<int>(outputs_.size()); }
  /// Ready if `infer` gave every size of it; else undefined until `allocate`.
  const Tensor& output(int index = 0) const { return *outputs_[index]; }
  /// Makes an output whose size depends on the data. Returns a ready output as it is.
  const Tensor& allocate(int index, DType dtype, const Shape& shape) const;

 private:
  Context& context_;
  std::span<const Tensor* const> inputs_;
  std::span<Tensor* const> outputs_;
};

}  // namespace sampan
