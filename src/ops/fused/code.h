// The CPU's form of a quantized map: unsigned bytes, which are the portable graph's int8 plus 128.
#pragma once

#include "kernels/dots.h"
#include "ops/op.h"

namespace sampan::fused {

/// Holds the numbers of a kernels::Coding, for the last axis of a tensor.
class Code {
 public:
  /// A zero may lie outside the bytes, for a channel whose values are far from 0.
  static constexpr float max_zero = 4224;

  /// A list has one entry for all channels, or one for each.
  Code(std::vector<float> scales, std::vector<float> zeros, float low = 0, float high = 255,
       bool to_even = true);
  Code(const Code&) = delete;

  const kernels::Coding& coding() const { return coding_; }
  /// 0 if it is the same for any number.
  int64_t channels() const { return channels_; }
  float scale(int64_t channel) const { return scales_[channel * coding_.varies]; }
  float zero(int64_t channel) const { return zeros_[channel * coding_.varies]; }
  std::vector<float> scales(int64_t first, int64_t count) const;
  std::vector<float> zeros(int64_t first, int64_t count) const;
  bool has_one_scale() const;
  /// The least and the largest zero.
  std::pair<float, float> zero_range() const;
  /// Whether, as an encoding, it clamps at least as tightly as this in every channel.
  bool implies_clamp(float low, float high) const;

  /// Throws unless the last axis may have its channels.
  void check(const Shape& shape) const;
  bool operator==(const Code& other) const;

 private:
  int64_t channels_;
  std::vector<float> scales_, zeros_;
  kernels::Coding coding_;
};

using CodePointer = std::shared_ptr<const Code>;

/// From floats to bytes.
struct Encode {
  static constexpr const char* name = "encode";
  CodePointer code;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// From bytes, which lie between the code's bounds, to floats.
struct Decode {
  static constexpr const char* name = "decode";
  CodePointer code;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (bytes, int8 filter): a Conv or a MatMul, on the way to becoming a layer. With no `input` code, it takes
/// floats and quantizes each row.
struct IntegerProduct {
  static constexpr const char* name = "integer_product";
  Op product;
  CodePointer input;
  /// For each output channel, what its sum is multiplied by.
  std::vector<float> steps;

  Types infer(Inputs in) const;
};

}  // namespace sampan::fused
