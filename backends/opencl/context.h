// One OpenCL device, its queue and its memory.
#pragma once

#include <array>

#include "common/plugin.h"
#include "opencl/driver.h"

namespace sampan::backend::opencl {

using Memory = Handle<cl_mem>;
/// The sizes of a grid or a work-group.
using Range = std::array<size_t, 2>;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

class Context {
 public:
  /// Chooses the device and its storage by the user's options.
  explicit Context(const Settings& settings);

  const Driver& cl() const { return cl_; }
  cl_device_id device() const { return device_; }
  cl_context handle() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }
  const std::string& identity() const { return identity_; }

  bool has_halves() const { return has_halves_; }
  /// The texels in a line of an image, a power of two; 0 if texels are kept in buffers.
  int64_t image_width() const { return image_width_; }
  bool tunes() const { return tunes_; }
  /// The most work-items along each axis of a work-group.
  const Range& group_limits() const { return group_limits_; }
  /// The size of a work-group that needs no tuning, a power of two.
  int64_t usual_group() const { return usual_group_; }

  /// Both decline what is too large for the device.
  void check_bytes(int64_t bytes) const;
  void check_texels(int64_t count) const;

  /// Uninitialised, unless there is `data`.
  Memory buffer(int64_t bytes, const void* data = nullptr) const;
  Memory texels(int64_t count) const { return texels(count, nullptr); }
  /// Constant texels of four floats each.
  Memory upload(std::vector<float> lanes) const;

  /// Both wait for the copy.
  void write(cl_mem buffer, const void* data, size_t bytes) const;
  void read(cl_mem buffer, void* data, size_t bytes) const;

 private:
  int64_t texel_bytes() const { return has_halves_ ? 8 : 16; }
  Memory texels(int64_t count, const void* data) const;

  Driver cl_;
  cl_device_id device_ = nullptr;
  std::string identity_;
  bool has_halves_ = false, tunes_ = false;
  int64_t image_width_ = 0, image_height_ = 0, largest_buffer_ = 0, usual_group_ = 0;
  Range group_limits_{};
  Handle<cl_context> context_;
  Handle<cl_command_queue> queue_;
};

}  // namespace sampan::backend::opencl
