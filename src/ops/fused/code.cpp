#include "ops/fused/code.h"

#include <algorithm>

#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

bool is_uniform(const std::vector<float>& list) {
  return std::ranges::count(list, list[0]) == std::ssize(list);
}

/// Calls `work(first element, pixels, channels)` on parts of a tensor.
void for_pixels(const Call& call, const Code& code, FunctionRef<void(int64_t, int64_t, int64_t)> work) {
  const int64_t channels = std::max<int64_t>(code.channels(), 1);
  call.context().parallel_ranges(call.output().count() / channels, channels, [&](int64_t begin, int64_t end) {
    work(begin * channels, end - begin, channels);
  });
}

}  // namespace

Code::Code(std::vector<float> scales, std::vector<float> zeros, float low, float high, bool to_even)
    : channels_(is_uniform(scales) && is_uniform(zeros) ? 0
                                                        : std::max(std::ssize(scales), std::ssize(zeros))),
      scales_(std::move(scales)),
      zeros_(std::move(zeros)) {
  for (std::vector<float>* list : {&scales_, &zeros_}) list->resize(channels_ + 16, float{list->front()});
  coding_ = {scales_.data(), zeros_.data(), channels_ > 0, low, high, to_even};
}

std::vector<float> Code::scales(int64_t first, int64_t count) const {
  return channels_ ? std::vector(&scales_[first], &scales_[first + count]) : std::vector(count, scales_[0]);
}

std::vector<float> Code::zeros(int64_t first, int64_t count) const {
  return channels_ ? std::vector(&zeros_[first], &zeros_[first + count]) : std::vector(count, zeros_[0]);
}

bool Code::has_one_scale() const { return is_uniform(scales_); }

std::pair<float, float> Code::zero_range() const {
  const auto [least, largest] = std::ranges::minmax(zeros_);
  return {least, largest};
}

bool Code::implies_clamp(float low, float high) const {
  for (size_t c = 0; c < scales_.size(); ++c) {
    if (!(low * scales_[c] + zeros_[c] < coding_.low + 0.49F &&
          high * scales_[c] + zeros_[c] > coding_.high - 0.49F))
      return false;
  }
  return true;
}

void Code::check(const Shape& shape) const {
  require(channels_ == 0 || (shape.rank() > 0 && may_equal(shape.back(), channels_)),
          "{} scales do not fit the last axis of {}", channels_, shape);
}

bool Code::operator==(const Code& other) const {
  return scales_ == other.scales_ && zeros_ == other.zeros_ && coding_.low == other.coding_.low &&
         coding_.high == other.coding_.high && coding_.to_even == other.coding_.to_even;
}

Types Encode::infer(Inputs in) const {
  code->check(in[0].shape);
  return {{DType::u8, in[0].shape}};
}

void Encode::run(const Call& call) const {
  for_pixels(call, *code, [&](int64_t first, int64_t pixels, int64_t channels) {
    call.context().kernels().encode(call.input(0).data<float>() + first, pixels, channels, code->coding(),
                                    call.output().data<uint8_t>() + first);
  });
}

Types Decode::infer(Inputs in) const {
  code->check(in[0].shape);
  return {{DType::f32, in[0].shape}};
}

void Decode::run(const Call& call) const {
  for_pixels(call, *code, [&](int64_t first, int64_t pixels, int64_t channels) {
    call.context().kernels().decode(call.input(0).data<uint8_t>() + first, pixels, channels, code->coding(),
                                    call.output().data<float>() + first);
  });
}

Types IntegerProduct::infer(Inputs in) const {
  return {{DType::f32, shape_of_product(product, {DType::f32, in[0].shape}, in[1].shape)}};
}

}  // namespace sampan::fused
