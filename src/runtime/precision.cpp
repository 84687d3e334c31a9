#include "runtime/precision.h"

#include "kernels/dispatch.h"
#include "ops/fused/cores.h"

namespace sampan {

std::string precision_name(DType dtype) {
  return dtype == DType::bf16 ? "bf16" : dtype == DType::f16 ? "fp16" : "fp32";
}

DType cpu_precision(const Options& options) {
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16}) {
    if (options.precision != precision_name(dtype)) continue;
    return options.optimize && fused::dots_for(kernels::best(options.isa), dtype) ? dtype : DType::f32;
  }
  fail("there is no precision \"{}\"; the choices are fp32, bf16 and fp16", options.precision);
}

std::string precision_notice(const Options& options) {
  if (options.precision == precision_name(cpu_precision(options)) || options.device != "cpu") return {};
  if (!options.optimize) return text("without optimization, fp32 is used instead of {}", options.precision);
  return text("{} has no {} arithmetic, so fp32 is used instead", kernels::best(options.isa).name,
              options.precision);
}

}  // namespace sampan
