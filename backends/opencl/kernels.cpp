#include "opencl/kernels.h"

#include <bit>
#include <span>

#include "opencl/functions.h"

namespace sampan::backend::opencl {
namespace {

constexpr std::pair<std::string_view, std::string_view> files[] = {
#include "sources.inc"
};

// No fast-math flag: answers keep their infinities and NaN, and OpenCL's bounds on error.
constexpr const char* build_options = "-cl-std=CL1.2 -w";

std::string_view file_named(std::string_view name) {
  for (const auto& [known, text] : files) {
    if (known == name) return text;
  }
  throw std::logic_error("there is no kernel " + std::string(name));
}

/// The cases of a switch that sets v.
std::string cases_of(std::span<const Function> table, bool with_rare) {
  std::string cases;
  for (size_t i = 0; i < table.size(); ++i) {
    if (with_rare || !table[i].is_rare)
      cases += "case " + std::to_string(i) + ": v = " + std::string(table[i].formula) + "; break; ";
  }
  return cases;
}

}  // namespace

std::string Kernels::source_of(const std::string& file, bool with_rare) const {
  std::string source;
  const auto define = [&](const char* name, const std::string& value) {
    source += std::string("#define ") + name + " " + value + "\n";
  };
  if (context_.has_halves()) define("HALVES", "");
  if (const uint64_t width = context_.image_width())
    define("IMAGE_SHIFT", std::to_string(std::countr_zero(width)));
  define("GROUP", std::to_string(context_.usual_group()));
  define("FUNCTIONS", cases_of(float_functions, with_rare));
  define("INTEGER_FUNCTIONS", cases_of(integer_functions, with_rare));
  for (const char* part : {"common", "steps", "tile", "team", "resample", file.c_str()})
    (source += std::string("#line 1 \"") + part + ".cl\"\n") += file_named(part);
  return source;
}

// Null if the driver no longer takes the binary.
Handle<cl_kernel> Kernels::from_binary(const std::string& binary, const std::string& name) const {
  const Driver& cl = context_.cl();
  cl_device_id device = context_.device();
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const Handle<cl_program> program{
      cl.CreateProgramWithBinary(context_.handle(), 1, &device, &size, &bytes, nullptr, nullptr),
      {cl.ReleaseProgram}};
  if (!program || cl.BuildProgram(program.get(), 1, &device, build_options, nullptr, nullptr) != CL_SUCCESS)
    return {};
  return {cl.CreateKernel(program.get(), name.c_str(), nullptr), {cl.ReleaseKernel}};
}

Handle<cl_kernel> Kernels::from_source(const std::string& source, const std::string& name,
                                       const std::string& key) const {
  const Driver& cl = context_.cl();
  cl_device_id device = context_.device();
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  const Handle<cl_program> program{cl.CreateProgramWithSource(context_.handle(), 1, &text, nullptr, &status),
                                   {cl.ReleaseProgram}};
  check(status, "make a program");
  status = cl.BuildProgram(program.get(), 1, &device, build_options, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw Failure(SAMPAN_DEV_FAILED,
                  "the OpenCL driver could not build the kernel " + name + ": " +
                      text_of(cl.GetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "build a kernel");
  Handle<cl_kernel> kernel{cl.CreateKernel(program.get(), name.c_str(), &status), {cl.ReleaseKernel}};
  check(status, "make a kernel");

  // A driver need not offer binaries.
  size_t size = 0;
  if (cache_) cl.GetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (size > 0 && cl.GetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof bytes,
                                    static_cast<void*>(&bytes), nullptr) == CL_SUCCESS)
    cache_.store(key, binary);
  return kernel;
}

const Kernel& Kernels::get(std::string_view name) {
  if (const auto found = built_.find(name); found != built_.end()) return found->second;
  const std::string file(name.substr(0, name.find('+'))), source = source_of(file, name == rare_elementwise);
  Kernel kernel{file + "-" + std::to_string(std::hash<std::string>{}(source + build_options))};
  if (const std::optional<std::string> binary = cache_.load(kernel.key))
    kernel.handle = from_binary(*binary, file);
  if (!kernel.handle) kernel.handle = from_source(source, file, kernel.key);
  check(
      context_.cl().GetKernelWorkGroupInfo(kernel.handle.get(), context_.device(), CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof kernel.group_limit, &kernel.group_limit, nullptr),
      "describe a kernel");
  return built_.emplace(name, std::move(kernel)).first->second;
}

}  // namespace sampan::backend::opencl
