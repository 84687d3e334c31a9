#include "opencl/context.h"

#include <CL/cl_half.h>

#include <bit>
#include <cmath>
#include <mutex>

namespace sampan::backend::opencl {
namespace {

// Kernels count lanes in 32 bits, and add a little to their indices.
constexpr int64_t most_texels = int64_t{1} << 28;
// Short lines waste little of an image's last one.
constexpr size_t widest_image = 4096;
// A multiple of the work-items that most GPUs run in step.
constexpr size_t widest_wave = 64;

template <class T>
T property(const Driver& cl, cl_device_id device, cl_device_info name) {
  T value{};
  check(cl.GetDeviceInfo(device, name, sizeof value, &value, nullptr), "describe a device");
  return value;
}

bool is_gpu(const Driver& cl, cl_device_id device) {
  return (property<cl_device_type>(cl, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

/// What the kernels need and the device does not have, or null.
const char* lack_of(const Driver& cl, cl_device_id device) {
  const auto text = [&](cl_device_info name) { return text_of(cl.GetDeviceInfo, device, name); };
  const std::string version = text(CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) return "OpenCL 1.2";
  const bool has_longs = text(CL_DEVICE_PROFILE) == "FULL_PROFILE" ||
                         text(CL_DEVICE_EXTENSIONS).find("cles_khr_int64") != std::string::npos;
  return has_longs ? nullptr : "64-bit integers";
}

/// The devices of all platforms: GPUs first, but last of all those that cannot serve. One GPU may be listed
/// by an old driver and by a new one.
std::vector<cl_device_id> all_devices(const Driver& cl) {
  // Loaders and drivers set themselves up in the first calls, and not all do so safely from two threads.
  static std::mutex discovery;
  const std::lock_guard lock(discovery);
  // A loader with no driver, and a driver with no device, report that as an error.
  cl_uint count = 0;
  if (cl.GetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(cl.GetPlatformIDs(count, platforms.data(), nullptr), "list its platforms");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0)
      continue;
    devices.resize(devices.size() + count);
    check(cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
          "list its devices");
  }
  std::stable_partition(devices.begin(), devices.end(), [&](cl_device_id d) { return is_gpu(cl, d); });
  std::stable_partition(devices.begin(), devices.end(), [&](cl_device_id d) { return !lack_of(cl, d); });
  return devices;
}

cl_device_id choose_device(const Driver& cl, int index) {
  const std::vector<cl_device_id> devices = all_devices(cl);
  if (devices.empty()) decline(std::string("the OpenCL library finds no device. ") + how_to_get_a_driver);
  if (index < std::ssize(devices)) return devices[index];
  std::string list;
  for (size_t i = 0; i < devices.size(); ++i)
    list += (i > 0 ? ", " : "") + std::to_string(i) + " (" +
            text_of(cl.GetDeviceInfo, devices[i], CL_DEVICE_NAME) + ")";
  throw Failure(SAMPAN_DEV_BAD_INPUT,
                "there is no device with index " + std::to_string(index) + ", only " + list);
}

/// As the kernels store it: a finite number stays finite.
cl_half to_half(float value) {
  return cl_half_from_float(std::isfinite(value) ? std::clamp(value, -65504.f, 65504.f) : value, CL_HALF_RTE);
}

}  // namespace

Context::Context(const Settings& settings)
    : cl_(settings.option("library", "")),
      device_(choose_device(cl_, settings.number("index", 0))),
      has_halves_(settings.precision == "fp16") {
  const auto text = [&](cl_device_info name) { return text_of(cl_.GetDeviceInfo, device_, name); };
  const auto size = [&](cl_device_info name) { return property<size_t>(cl_, device_, name); };
  const std::string name = text(CL_DEVICE_NAME), version = text(CL_DEVICE_VERSION);
  const auto decline_for_lack_of = [&](const char* what) {
    decline(name + " (" + version + ") lacks " + what);
  };
  if (const char* what = lack_of(cl_, device_)) decline_for_lack_of(what);

  // On Adreno only images are read through the first-level cache.
  const bool has_images = property<cl_bool>(cl_, device_, CL_DEVICE_IMAGE_SUPPORT);
  if (settings.choice("storage", "buffer", "image", has_images && name.find("Adreno") != name.npos)) {
    if (!has_images) decline_for_lack_of("images; set the option storage to buffer");
    image_width_ = std::bit_floor(std::min(size(CL_DEVICE_IMAGE2D_MAX_WIDTH), widest_image));
    image_height_ = std::min<size_t>(size(CL_DEVICE_IMAGE2D_MAX_HEIGHT), most_texels);
  }
  // A driver for a CPU compiles a kernel again for each size of work-group.
  tunes_ = settings.choice("tune", "0", "1", is_gpu(cl_, device_));
  largest_buffer_ =
      std::min<cl_ulong>(property<cl_ulong>(cl_, device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE), SIZE_MAX / 2);
  // There is one for each axis that the device has, which is three in practice.
  const auto limits = property<std::array<size_t, 16>>(cl_, device_, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  group_limits_ = {limits[0], limits[1]};
  usual_group_ = std::bit_floor(std::min({widest_wave, limits[0], size(CL_DEVICE_MAX_WORK_GROUP_SIZE)}));
  identity_ = name + ", " + version + ", driver " + text(CL_DRIVER_VERSION) + ", " +
              (has_halves_ ? "float16 " : "float32 ") + (image_width_ ? "images" : "buffers");

  cl_int status = CL_SUCCESS;
  const cl_context_properties platform[] = {
      CL_CONTEXT_PLATFORM, property<cl_context_properties>(cl_, device_, CL_DEVICE_PLATFORM), 0};
  context_ = {cl_.CreateContext(platform, 1, &device_, nullptr, nullptr, &status), {cl_.ReleaseContext}};
  check(status, "open the device");
  queue_ = {cl_.CreateCommandQueue(handle(), device_, tunes_ ? CL_QUEUE_PROFILING_ENABLE : 0, &status),
            {cl_.ReleaseCommandQueue}};
  check(status, "make a queue");
}

void Context::check_bytes(int64_t bytes) const {
  if (bytes <= largest_buffer_) return;
  decline("a tensor of " + std::to_string(bytes) + " bytes exceeds the device's limit of " +
          std::to_string(largest_buffer_));
}

void Context::check_texels(int64_t count) const {
  const int64_t limit = image_width_ ? std::min(image_width_ * image_height_, most_texels) : most_texels;
  if (count > limit) {
    decline("a tensor of " + std::to_string(count) + " texels exceeds the limit of " + std::to_string(limit) +
            (image_width_ ? " for an image" : ""));
  }
  check_bytes(count * texel_bytes());
}

Memory Context::buffer(int64_t bytes, const void* data) const {
  check_bytes(bytes);
  cl_int status = CL_SUCCESS;
  Memory memory{cl_.CreateBuffer(handle(), data ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                                 bytes, const_cast<void*>(data), &status),
                {cl_.ReleaseMemObject}};
  check(status, "allocate a buffer");
  return memory;
}

Memory Context::texels(int64_t count, const void* data) const {
  check_texels(count);
  if (!image_width_) return buffer(count * texel_bytes(), data);
  const cl_image_format format{CL_RGBA, static_cast<cl_channel_type>(has_halves_ ? CL_HALF_FLOAT : CL_FLOAT)};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = std::min(count, image_width_);
  shape.image_height = ceil_div(count, image_width_);
  cl_int status = CL_SUCCESS;
  Memory memory{cl_.CreateImage(handle(), data ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                                &format, &shape, const_cast<void*>(data), &status),
                {cl_.ReleaseMemObject}};
  check(status, "allocate an image");
  return memory;
}

Memory Context::upload(std::vector<float> lanes) const {
  const int64_t count = std::ssize(lanes) / 4;
  if (image_width_ && count > image_width_) lanes.resize(ceil_div(count, image_width_) * image_width_ * 4);
  if (!has_halves_) return texels(count, lanes.data());
  std::vector<cl_half> halves(lanes.size());
  std::ranges::transform(lanes, halves.begin(), to_half);
  return texels(count, halves.data());
}

void Context::write(cl_mem buffer, const void* data, size_t bytes) const {
  check(cl_.EnqueueWriteBuffer(queue(), buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr),
        "copy an input");
}

void Context::read(cl_mem buffer, void* data, size_t bytes) const {
  check(cl_.EnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr), "finish a run");
}

}  // namespace sampan::backend::opencl
