#pragma once

#include <sampan/error.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace sampan {

/// The type of a tensor's elements. C++ has no type for the 16-bit floats: reach those through `raw()`.
enum class DType : uint8_t { boolean, i8, u8, i16, i32, i64, f16, bf16, f32, f64 };

/// Bytes in one element.
constexpr size_t size_of(DType dtype) {
  switch (dtype) {
    case DType::boolean:
    case DType::i8:
    case DType::u8: return 1;
    case DType::i16:
    case DType::f16:
    case DType::bf16: return 2;
    case DType::i32:
    case DType::f32: return 4;
    default: return 8;
  }
}

/// The name that NumPy and Paddle use, such as "float32".
SAMPAN_API std::string to_string(DType dtype);

/// The dtype of `T`s. A type that has none, such as `uint32_t`, `long double` or plain `char`, whose sign
/// depends on the CPU, does not compile.
template <class T>
constexpr DType dtype_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_same_v<U, int8_t>) {
    return DType::i8;
  } else if constexpr (std::is_same_v<U, uint8_t>) {
    return DType::u8;
  } else if constexpr (std::is_same_v<U, int16_t>) {
    return DType::i16;
  } else if constexpr (std::is_same_v<U, int> || std::is_same_v<U, long> || std::is_same_v<U, long long>) {
    return sizeof(U) == 4 ? DType::i32 : DType::i64;
  } else {
    static_assert(std::is_same_v<U, float> || std::is_same_v<U, double>, "no dtype holds this type");
    return sizeof(U) == 4 ? DType::f32 : DType::f64;
  }
}

/// The sizes, or the strides, of up to nine axes. More axes throw InputError. As with a std::array, an axis
/// that is passed to a member is not checked.
class SAMPAN_API Shape {
 public:
  static constexpr int max_rank = 9;
  /// In a model's description, a size that each run chooses.
  static constexpr int64_t dynamic = -1;

  Shape() = default;
  Shape(std::initializer_list<int64_t> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  explicit Shape(std::span<const int64_t> sizes);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return sizes_[axis]; }
  int64_t& operator[](int axis) { return sizes_[axis]; }
  int64_t back() const { return sizes_[rank_ - 1]; }
  int64_t& back() { return sizes_[rank_ - 1]; }
  const int64_t* begin() const { return sizes_; }
  const int64_t* end() const { return sizes_ + rank_; }
  int64_t* begin() { return sizes_; }
  int64_t* end() { return sizes_ + rank_; }
  void push_back(int64_t size);

  /// The number of elements, or `dynamic` if a size is. Throws InputError past 2^40, or past 2^28 where
  /// addresses have 32 bits.
  int64_t count() const { return count(0, rank_); }
  /// The same for the axes from `first` up to, but not including, `last`.
  int64_t count(int first, int last) const;

  bool operator==(const Shape& other) const;

 private:
  int64_t sizes_[max_rank] = {};
  int rank_ = 0;
};

/// Such as "[1,3,?,?]".
SAMPAN_API std::string to_string(const Shape& shape);

/// A strided view of elements. Copies of a tensor share its elements, and `const` does not protect them.
class SAMPAN_API Tensor {
 public:
  /// No tensor: `defined()` is false.
  Tensor() = default;
  /// A new tensor of zeros.
  Tensor(DType dtype, const Shape& shape);

  /// Row-major elements in the caller's memory, which `owner`, if given, keeps alive. Sampan never writes to
  /// a tensor that it is given as an input.
  static Tensor borrow(DType dtype, const Shape& shape, const void* data,
                       std::shared_ptr<const void> owner = nullptr);
  /// A copy of `shape.count()` row-major elements.
  template <class T>
  static Tensor copy_of(const Shape& shape, const T* elements) {
    return borrow(dtype_of<T>(), shape, elements).clone();
  }

  bool defined() const { return defined_; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  /// The distance between neighbours along each axis, in elements.
  const Shape& strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  int64_t count() const { return shape_.count(); }
  size_t bytes() const { return static_cast<size_t>(count()) * size_of(dtype_); }

  /// The first element.
  void* raw() const { return data_; }
  /// The first element. Throws InputError unless the elements are `T`s. The others follow it in row-major
  /// order only if the tensor is dense.
  template <class T>
  T* data() const {
    if (dtype_ != dtype_of<T>()) refuse_as(dtype_of<T>());
    return static_cast<T*>(data_);
  }

  /// Whether the elements are row-major with no gaps, at an address that suits their type.
  bool is_dense() const;
  /// This tensor if it is dense, else a dense copy.
  Tensor dense() const { return is_dense() ? *this : clone(); }
  /// A dense copy.
  Tensor clone() const;
  /// The same elements, in row-major order, under another shape. Copies only if there are gaps.
  Tensor reshaped(const Shape& shape) const;
  /// Another view of the same memory, starting `offset` elements on. The caller keeps it in bounds.
  Tensor strided(const Shape& shape, const Shape& strides, int64_t offset = 0) const;

 private:
  [[noreturn]] void refuse_as(DType wanted) const;

  std::shared_ptr<const void> owner_;
  void* data_ = nullptr;
  Shape shape_, strides_;
  DType dtype_ = DType::f32;
  bool defined_ = false;
};

/// A source of memory for a model's weights, scratch space and outputs. Called from any thread.
class SAMPAN_API Allocator {
 public:
  virtual ~Allocator() = default;
  /// Returns null if there is no memory to give. `alignment` is a power of two, the same in every call.
  virtual void* allocate(size_t bytes, size_t alignment) = 0;
  /// `bytes` is what `allocate` was asked for.
  virtual void deallocate(void* memory, size_t bytes) noexcept = 0;
};

}  // namespace sampan
