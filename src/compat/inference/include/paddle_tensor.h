// The tensors of Paddle Inference's C++ API, on Sampan. C++11.
#ifndef SAMPAN_PADDLE_TENSOR_H
#define SAMPAN_PADDLE_TENSOR_H

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "paddle_infer_declare.h"

namespace sampan {
namespace compat {
class Slot;
}  // namespace compat
}  // namespace sampan

namespace paddle_infer {

enum DataType { FLOAT32, INT64, INT32, UINT8, INT8, FLOAT16, BOOL, FLOAT64, BFLOAT16 };
enum class PlaceType { kUNK = -1, kCPU, kGPU, kXPU, kIPU, kCUSTOM, kNPU };
enum class DataLayout { kUNK = -1, kAny, kNHWC, kNCHW };

/// One of a predictor's inputs or outputs. It may be taken before the first run, and outlive the predictor.
class PD_INFER_DECL Tensor {
 public:
  explicit Tensor(std::shared_ptr<sampan::compat::Slot> slot) : slot_(std::move(slot)) {}

  const std::string& name() const;
  void Reshape(const std::vector<int>& shape);
  std::vector<int> shape() const;
  DataType type() const;
  PlaceType place() const { return PlaceType::kCPU; }
  void SetLoD(const std::vector<std::vector<size_t>>& lod);
  std::vector<std::vector<size_t>> lod() const;

  template <class T>
  void CopyFromCpu(const T* data) {
    copy_from(type_of<T>(), data);
  }
  template <class T>
  void CopyToCpu(T* data) const {
    copy_to(type_of<T>(), data);
  }
  /// The pointers stay good from run to run, unless the tensor grows.
  template <class T>
  T* mutable_data(PlaceType place) {
    return static_cast<T*>(writable(type_of<T>(), place));
  }
  template <class T>
  T* data(PlaceType* place, int* count) const {
    return static_cast<T*>(readable(type_of<T>(), place, count));
  }
  /// Runs read, or write, the caller's memory, which must last that long.
  template <class T>
  void ShareExternalData(const T* data, const std::vector<int>& shape, PlaceType place,
                         DataLayout = DataLayout::kNCHW) {
    share(type_of<T>(), const_cast<T*>(data), shape, place);
  }

 private:
  template <class Element, class T = typename std::remove_cv<Element>::type>
  static constexpr DataType type_of() {
    static_assert(
        std::is_arithmetic<T>::value && sizeof(T) != 2 && (std::is_signed<T>::value || sizeof(T) == 1),
        "a tensor cannot hold elements of this type");
    return std::is_floating_point<T>::value ? (sizeof(T) == 4 ? FLOAT32 : FLOAT64)
           : std::is_same<T, bool>::value   ? BOOL
           : sizeof(T) == 1                 ? (std::is_signed<T>::value ? INT8 : UINT8)
           : sizeof(T) == 4                 ? INT32
                                            : INT64;
  }
  void copy_from(DataType type, const void* data);
  void copy_to(DataType type, void* data) const;
  void* writable(DataType type, PlaceType place);
  void* readable(DataType type, PlaceType* place, int* count) const;
  void share(DataType type, void* data, const std::vector<int>& shape, PlaceType place);

  std::shared_ptr<sampan::compat::Slot> slot_;
};

}  // namespace paddle_infer

// The tensors of version 1.
namespace paddle {

using PaddleDType = paddle_infer::DataType;
using PaddlePlace = paddle_infer::PlaceType;
// NOLINTBEGIN(misc-unused-using-decls)
using paddle_infer::FLOAT32;
using paddle_infer::INT32;
using paddle_infer::INT64;
using paddle_infer::UINT8;
// NOLINTEND(misc-unused-using-decls)

class ZeroCopyTensor : public paddle_infer::Tensor {
 public:
  explicit ZeroCopyTensor(paddle_infer::Tensor handle) : paddle_infer::Tensor(std::move(handle)) {}

  template <class T>
  void copy_from_cpu(const T* data) {
    CopyFromCpu(data);
  }
  template <class T>
  void copy_to_cpu(T* data) const {
    CopyToCpu(data);
  }
};

/// Bytes of its own, which a copy copies, or a view of the caller's.
class PaddleBuf {
 public:
  PaddleBuf() = default;
  explicit PaddleBuf(size_t length) : own_(length) {}
  PaddleBuf(void* data, size_t length) : viewed_(data), viewed_length_(length) {}

  /// Makes it at least this long. If it has to grow, its contents are lost.
  void Resize(size_t least) {
    if (least > length()) *this = PaddleBuf(least);
  }
  void Reset(void* data, size_t length) { *this = PaddleBuf(data, length); }
  void* data() const { return viewed_ != nullptr ? viewed_ : const_cast<char*>(own_.data()); }
  size_t length() const { return viewed_ != nullptr ? viewed_length_ : own_.size(); }
  bool empty() const { return length() == 0; }

 private:
  std::vector<char> own_;
  void* viewed_ = nullptr;
  size_t viewed_length_ = 0;
};

/// Is passed to a run.
struct PaddleTensor {
  std::string name;
  std::vector<int> shape;
  PaddleBuf data;
  PaddleDType dtype = PaddleDType::FLOAT32;
  std::vector<std::vector<size_t>> lod;
};

}  // namespace paddle

#endif
