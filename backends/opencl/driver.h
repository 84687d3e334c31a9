// The OpenCL 1.2 functions, found at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

#include "common/fork.h"

namespace sampan::backend::opencl {

// clang-format off
#define SAMPAN_OPENCL_FUNCTIONS(F) \
  F(GetPlatformIDs) F(GetDeviceIDs) F(GetDeviceInfo) F(CreateContext) F(ReleaseContext) \
  F(CreateCommandQueue) F(ReleaseCommandQueue) F(CreateBuffer) F(CreateImage) F(ReleaseMemObject) \
  F(CreateProgramWithSource) F(CreateProgramWithBinary) F(BuildProgram) F(GetProgramInfo) \
  F(GetProgramBuildInfo) F(ReleaseProgram) F(CreateKernel) F(GetKernelWorkGroupInfo) F(SetKernelArg) \
  F(ReleaseKernel) F(EnqueueNDRangeKernel) F(EnqueueWriteBuffer) F(EnqueueReadBuffer) F(Flush) \
  F(WaitForEvents) F(GetEventProfilingInfo) F(ReleaseEvent)
// clang-format on

inline constexpr const char* how_to_get_a_driver =
    "Install the GPU's driver (on Debian, pocl-opencl-icd is one for the CPU)";

struct Driver {
  /// Loads `library`, or the system's if that is empty, and declines if there is none. It is never unloaded,
  /// since drivers leave threads behind.
  explicit Driver(const std::string& library);

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SAMPAN_OPENCL_MEMBER(name) decltype(&::cl##name) name = nullptr;
  SAMPAN_OPENCL_FUNCTIONS(SAMPAN_OPENCL_MEMBER)
#undef SAMPAN_OPENCL_MEMBER
};

/// Unless `status` is success, throws a Failure that says what the driver could not do.
void check(cl_int status, const char* action);

/// A forked process lacks the driver's threads.
inline void refuse_fork() { backend::refuse_fork("OpenCL"); }

template <class T>
struct Release {
  cl_int(CL_API_CALL* release)(T) = nullptr;
  void operator()(T object) const {
    if (!is_forked()) release(object);
  }
};

/// Owns an OpenCL object.
template <class T>
using Handle = std::unique_ptr<std::remove_pointer_t<T>, Release<T>>;

/// The text that one of the `Get...Info` functions gives, or none if it fails.
template <class Get, class... Args>
std::string text_of(Get get, Args... args) {
  size_t size = 0;
  if (get(args..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (get(args..., size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

}  // namespace sampan::backend::opencl
