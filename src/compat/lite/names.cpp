// The names of the values of Paddle Lite's enumerations.
#include <vector>

#include "compat/lite/include/paddle_place.h"
#include "formats/words.h"

namespace paddle::lite_api {
namespace {

using Names = std::vector<std::string>;

Names split(std::string_view words) {
  Names names;
  while (!words.empty()) names.emplace_back(sampan::formats::take_word(words, ' '));
  return names;
}

/// The first name is that of an unknown value too.
template <class Enum>
const std::string& name_of(Enum value, const Names& names) {
  const auto index = static_cast<size_t>(value);
  return names[index < names.size() ? index : 0];
}

}  // namespace

const std::string& TargetToStr(TargetType target) {
  static const Names names = split(
      "unk host x86 cuda arm opencl any fpga npu xpu bm mlu rknpu apu huawei_ascend_npu "
      "imagination_nna intel_fpga metal nnadapter");
  return name_of(target, names);
}

const std::string& TargetRepr(TargetType target) {
  static const Names names = split(
      "kUnk kHost kX86 kCUDA kARM kOpenCL kAny kFPGA kNPU kXPU kBM kMLU kRKNPU kAPU "
      "kHuaweiAscendNPU kImaginationNNA kIntelFPGA kMetal kNNAdapter");
  return name_of(target, names);
}

const std::string& PrecisionToStr(PrecisionType precision) {
  static const Names names =
      split("unk float int8_t int32_t any float16 bool int64_t int16_t uint8_t double");
  return name_of(precision, names);
}

const std::string& PrecisionRepr(PrecisionType precision) {
  static const Names names = split("kUnk kFloat kInt8 kInt32 kAny kFP16 kBool kInt64 kInt16 kUInt8 kFP64");
  return name_of(precision, names);
}

const std::string& DataLayoutToStr(DataLayoutType layout) {
  static const Names names =
      split("unk NCHW any NHWC ImageDefault ImageFolder ImageNW MetalTexture2DArray MetalTexture2D");
  return name_of(layout, names);
}

const std::string& DataLayoutRepr(DataLayoutType layout) {
  static const Names names = split(
      "kUnk kNCHW kAny kNHWC kImageDefault kImageFolder kImageNW kMetalTexture2DArray "
      "kMetalTexture2D");
  return name_of(layout, names);
}

const std::string& CLTuneModeToStr(CLTuneMode mode) {
  static const Names names = split("CL_TUNE_NONE CL_TUNE_RAPID CL_TUNE_NORMAL CL_TUNE_EXHAUSTIVE");
  return name_of(mode, names);
}

const std::string& CLPrecisionTypeToStr(CLPrecisionType precision) {
  static const Names names = split("CL_PRECISION_AUTO CL_PRECISION_FP32 CL_PRECISION_FP16");
  return name_of(precision, names);
}

}  // namespace paddle::lite_api
