#include "opencl/driver.h"

#ifdef _WIN32
#include <windows.h>

#include <filesystem>
#else
#include <dlfcn.h>
#endif

#include "common/graph.h"

namespace sampan::backend::opencl {
namespace {

#ifdef _WIN32
void* open_library(const std::string& name) {
  return LoadLibraryW(std::filesystem::path(std::u8string(name.begin(), name.end())).c_str());
}
std::string open_error() { return "error " + std::to_string(GetLastError()); }
void* find(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
void* open_system_library() { return open_library("OpenCL.dll"); }
#else
void* open_library(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL); }
std::string open_error() { return dlerror(); }
void* find(void* library, const char* name) { return dlsym(library, name); }

void* open_system_library() {
  // One that the program was linked with, or that a debugger such as Oclgrind preloaded.
  if (void* const program = dlopen(nullptr, RTLD_NOW); program && find(program, "clGetPlatformIDs"))
    return program;
  // Some Android systems have only their GPU's own library.
  for (const char* name : {"libOpenCL.so.1", "libOpenCL.so", "libGLES_mali.so", "libmali.so", "libPVROCL.so",
                           "/System/Library/Frameworks/OpenCL.framework/OpenCL"}) {
    if (void* const library = open_library(name)) return library;
  }
  return nullptr;
}
#endif

std::string name_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "CL_DEVICE_NOT_AVAILABLE";
    case CL_COMPILER_NOT_AVAILABLE: return "CL_COMPILER_NOT_AVAILABLE";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "CL_MEM_OBJECT_ALLOCATION_FAILURE";
    case CL_OUT_OF_RESOURCES: return "CL_OUT_OF_RESOURCES";
    case CL_OUT_OF_HOST_MEMORY: return "CL_OUT_OF_HOST_MEMORY";
    case CL_IMAGE_FORMAT_NOT_SUPPORTED: return "CL_IMAGE_FORMAT_NOT_SUPPORTED";
    case CL_INVALID_WORK_GROUP_SIZE: return "CL_INVALID_WORK_GROUP_SIZE";
    default: return "error " + std::to_string(status);
  }
}

}  // namespace

Driver::Driver(const std::string& library) {
  refuse_fork();
  void* const handle = library.empty() ? open_system_library() : open_library(library);
  if (!handle && library.empty()) {
    decline("no OpenCL library is installed. " + std::string(how_to_get_a_driver) +
            ", or name it with the option \"library\"");
  }
  if (!handle) decline("cannot load the OpenCL library " + library + ": " + open_error());
  const auto need = [&](const char* name) {
    if (void* const function = find(handle, name)) return function;
    decline((library.empty() ? "the system's library" : library) + " lacks OpenCL 1.2's " + name);
  };
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SAMPAN_OPENCL_FIND(name) name = reinterpret_cast<decltype(name)>(need("cl" #name));
  SAMPAN_OPENCL_FUNCTIONS(SAMPAN_OPENCL_FIND)
#undef SAMPAN_OPENCL_FIND
}

void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  const bool is_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  throw Failure(is_memory ? SAMPAN_DEV_NO_MEMORY : SAMPAN_DEV_FAILED,
                std::string("the OpenCL driver could not ") + action + ": " + name_of(status));
}

}  // namespace sampan::backend::opencl
