// What an op's `infer` works on. ops/infer.h has more helpers.
#pragma once

#include <optional>

#include "core/elements.h"

namespace sampan {

/// Stands for an element of an integer tensor that is not known yet.
constexpr int64_t unknown_int = std::numeric_limits<int64_t>::min() + 1;

/// What is known of a value before it is computed. The rank always is; a size may be `Shape::dynamic`.
struct Type {
  DType dtype = DType::f32;
  Shape shape{};
  /// The elements, if they are known. They may be strided or misaligned.
  Tensor value{};
  /// For a short integer vector with no `value`: its elements, some of them `unknown_int`.
  Ints partial{};
  /// False for an optional input that was left out.
  bool present = true;

  static Type of(const Tensor& tensor) {
    return {tensor.dtype(), tensor.shape(), tensor, {}, tensor.defined()};
  }

  int rank() const { return shape.rank(); }
  /// Whether every size is known.
  bool is_sized() const;
  /// The elements of a list of sizes, axes or bounds, `unknown_int` where not known yet. Throws unless the
  /// length is known and at most 4096.
  Ints ints() const;
  /// The only element, if it is known. Throws if there is not exactly one.
  std::optional<double> scalar() const;
};

using Types = std::vector<Type>;

/// Such as "float32[1,3,?,?]".
std::string to_string(const Type& type);

/// `axis` counted from the front. Throws unless it lies in [-rank, rank).
int wrap_axis(int64_t axis, int rank);
/// Whether two sizes are equal or may turn out to be.
constexpr bool may_equal(int64_t a, int64_t b) { return a == b || a < 0 || b < 0; }
/// NumPy's broadcasting, with dynamic sizes. Throws, naming both shapes, if they cannot fit.
Shape broadcast(const Shape& a, const Shape& b);
/// A view of `tensor` repeated to `shape` by NumPy's rules.
Tensor broadcast_view(const Tensor& tensor, const Shape& shape);

/// Each throws an error that names the input as `what`.
void require_rank(const Type& type, int rank, std::string_view what);
void require_dtype(const Type& type, DType dtype, std::string_view what);

}  // namespace sampan
