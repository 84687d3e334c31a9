// Paddle Lite's tensor.
#include <algorithm>
#include <array>

#include "compat/lite/state.h"

namespace paddle::lite_api {
namespace {

using sampan::DType;

/// By PrecisionType.
constexpr std::array<std::optional<DType>, static_cast<size_t>(PrecisionType::NUM)> dtypes{
    std::nullopt,   DType::f32, DType::i8,  DType::i32, std::nullopt, DType::f16,
    DType::boolean, DType::i64, DType::i16, DType::u8,  DType::f64};

std::optional<DType> find_dtype(PrecisionType precision) {
  const auto index = static_cast<size_t>(precision);
  return index < dtypes.size() ? dtypes[index] : std::nullopt;
}

DType dtype_of(PrecisionType precision) {
  const std::optional<DType> dtype = find_dtype(precision);
  sampan::require(dtype.has_value(), "a tensor cannot hold elements of this type");
  return *dtype;
}

}  // namespace

size_t PrecisionTypeLength(PrecisionType precision) {
  const std::optional<DType> dtype = find_dtype(precision);
  return dtype ? size_of(*dtype) : 0;
}

void Tensor::Resize(const shape_t& shape) { slot_->info.shape = sampan::Shape(shape); }

shape_t Tensor::shape() const { return {slot_->info.shape.begin(), slot_->info.shape.end()}; }

PrecisionType Tensor::precision() const {
  const auto found = std::find(dtypes.begin(), dtypes.end(), slot_->info.dtype);
  return static_cast<PrecisionType>(found == dtypes.end() ? 0 : found - dtypes.begin());
}

void Tensor::SetPrecision(PrecisionType precision) { slot_->info.dtype = dtype_of(precision); }

lod_t Tensor::lod() const { return sampan::compat::lod_as<uint64_t>(slot_->lod); }

void Tensor::SetLoD(const lod_t& lod) { slot_->lod = sampan::compat::lod_as<int64_t>(lod); }

bool Tensor::IsInitialized() const { return slot_->has_elements(); }

void Tensor::ShareExternalMemory(void* data, size_t memory_size, TargetType target) {
  sampan::require<sampan::UnsupportedError>(
      is_cpu(target), "only the CPU's memory can be shared, not that of {}", TargetToStr(target));
  slot_->share(data, memory_size);
}

void* Tensor::readable(PrecisionType precision) const {
  // Programs read bytes, or every output as floats, and Paddle Lite lets them. A wider type would overrun.
  const DType wanted = dtype_of(precision), held = slot_->info.dtype;
  return slot_->readable(size_of(wanted) <= size_of(held) ? held : wanted);
}

void* Tensor::writable(PrecisionType precision) const { return slot_->writable(dtype_of(precision)); }

void Tensor::copy_from(PrecisionType precision, const void* data) {
  slot_->copy_from(dtype_of(precision), data);
}

void Tensor::copy_to(PrecisionType precision, void* data) const { slot_->copy_to(dtype_of(precision), data); }

}  // namespace paddle::lite_api
