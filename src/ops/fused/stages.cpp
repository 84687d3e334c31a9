#include "ops/fused/stages.h"

namespace sampan::fused {

Rows rows_under(Rows rows, const Stepping& stepping, int64_t taps, int64_t height) {
  const int64_t end = (rows.end - 1) * stepping.stride - stepping.before + (taps - 1) * stepping.dilation + 1;
  return {std::clamp<int64_t>(rows.begin * stepping.stride - stepping.before, 0, height),
          std::clamp<int64_t>(end, 0, height)};
}

Core::Growth growth_of(const Window& window, const Shape& filter, int64_t groups) {
  if (filter.count(2, 4) != 1 || window[0].stride != 1 || window[1].stride != 1) return Core::Growth::neither;
  const int64_t inputs = filter[1] * groups, outputs = filter[0];
  if (2 * outputs <= inputs) return Core::Growth::shrinks;
  return 2 * inputs <= outputs ? Core::Growth::grows : Core::Growth::neither;
}

std::string describe_conv(const Window& window, const Shape& filter, int64_t groups) {
  if (filter[1] == 1 && filter[0] == groups)
    return text("depthwise {}x{}/{} {}", filter[2], filter[3], window[0].stride, groups);
  return text("conv {}x{}/{} {}>{}{}", filter[2], filter[3], window[0].stride, filter[1] * groups, filter[0],
              groups > 1 ? " grouped" : "");
}

}  // namespace sampan::fused
