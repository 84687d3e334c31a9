/* Stands between Sampan and the system's OpenCL library, with which it is linked. It counts a few calls,
 * makes them fail on request, and fills new buffers with NaN, so that reading what was never written shows.
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

long sources, binaries, allocated_bytes, copies, launches, timings;
long refuses_binaries, refuses_memory, breaks_sources, hides_platforms, adds_old_gpu, shrinks_groups;

static void* refusal(cl_int* status, cl_int reason) {
  if (status) *status = reason;
  return NULL;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const cl_int no_platform = -1001;
  return hides_platforms ? no_platform : REAL(clGetPlatformIDs)(room, platforms, count);
}

/* A GPU that has only OpenCL 1.1 stands before the real devices. */
#define OLD_GPU ((cl_device_id)&adds_old_gpu)

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  if (adds_old_gpu && devices) *devices++ = OLD_GPU, --room;
  const cl_int status = REAL(clGetDeviceIDs)(platform, type, room, devices, count);
  if (adds_old_gpu && count) ++*count;
  return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
  if (device != OLD_GPU) return REAL(clGetDeviceInfo)(device, name, room, value, size);
  const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
  const char text[] = "OpenCL 1.1";
  if (size) *size = sizeof text;
  if (value) memcpy(value, name == CL_DEVICE_TYPE ? (const void*)&gpu : text, room);
  return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t room, void* value, size_t* size) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, value, size);
  if (shrinks_groups && name == CL_KERNEL_WORK_GROUP_SIZE) *(size_t*)value = 8;
  return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* sizes, cl_int* status) {
  const char* broken = "#error no compiler today\n";
  ++sources;
  return REAL(clCreateProgramWithSource)(context, count, breaks_sources ? &broken : texts, sizes, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** bytes, cl_int* each,
                                     cl_int* status) {
  ++binaries;
  if (refuses_binaries) return refusal(status, CL_INVALID_BINARY);
  return REAL(clCreateProgramWithBinary)(context, count, devices, sizes, bytes, each, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* data, cl_int* status) {
  if (refuses_memory) return refusal(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  allocated_bytes += size;
  void* poison = data ? NULL : memset(malloc(size), 0xff, size);
  cl_mem buffer =
      REAL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, size, data ? data : poison, status);
  free(poison);
  return buffer;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t size,
                           void* data, cl_uint count, const cl_event* before, cl_event* event) {
  ++copies;
  return REAL(clEnqueueReadBuffer)(queue, buffer, waits, offset, size, data, count, before, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t size,
                            const void* data, cl_uint count, const cl_event* before, cl_event* event) {
  ++copies;
  return REAL(clEnqueueWriteBuffer)(queue, buffer, waits, offset, size, data, count, before, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* grid, const size_t* group, cl_uint count, const cl_event* before,
                              cl_event* event) {
  ++*(event ? &timings : &launches);
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, grid, group, count, before, event);
}
