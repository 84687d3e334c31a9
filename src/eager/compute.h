// Running one op at once, on strided tensors.
#pragma once

#include "eager/settings.h"

namespace sampan::eager {

/// Pointers to a few things, on the stack unless there are many.
template <class T>
class Pointers {
 public:
  explicit Pointers(size_t count)
      : many_(count > std::size(few_) ? count : 0), all_(many_.empty() ? few_ : many_.data(), count) {}
  std::span<T*> all() const { return all_; }

 private:
  T* few_[6];
  std::vector<T*> many_;
  std::span<T*> all_;
};

/// An uninitialised dense tensor.
Tensor allocate(Settings& settings, DType dtype, const Shape& shape);
/// A dense copy.
Tensor copy_of(Settings& settings, const Tensor& tensor);
/// The tensor itself if it is dense, else a dense copy.
Tensor dense(Settings& settings, const Tensor& tensor);

/// The outputs, each with its elements. A result keeps its input's order in memory where it can, so a chain
/// of NCHW ops stays channels-last with no copies. An input that has sizes but no elements is an error unless
/// the op needs no more.
Types compute(Settings& settings, const Op& op, std::span<const Type* const> inputs);

/// Only if both are dense float32 of one shape, and the op has a vector kernel: the result. Else undefined.
Tensor compute_quickly(Settings& settings, const Op& op, const Tensor& x, const Tensor& y);

/// sum += addend, which has the same shape and dtype.
void add_in_place(Settings& settings, const Tensor& sum, const Tensor& addend);

}  // namespace sampan::eager
