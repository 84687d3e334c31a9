# The driver is loaded at run time, so building needs only Khronos's headers.
option(SAMPAN_OPENCL "Build the OpenCL device" ON)
if(NOT SAMPAN_OPENCL)
  return()
endif()

sampan_obtain(opencl HEADER CL/cl_half.h DEBIAN opencl-c-headers
  URL https://github.com/KhronosGroup/OpenCL-Headers/archive/v2023.02.06.tar.gz
  SHA256 464d1b04a5e185739065b2d86e4cebf02c154c416d63e6067a5060d7c053c79a)
# Upstream has no include/ folder. A copy also keeps the rest of the build machine's headers from a cross compiler.
file(GLOB headers "${opencl_root}/CL/*.h" "${opencl_root}/include/CL/*.h")
file(COPY ${headers} DESTINATION khronos/CL)

# The kernels' sources, as pairs of string literals.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
set(table "")
foreach(kernel IN LISTS kernels)
  cmake_path(GET kernel STEM name)
  file(READ "${kernel}" text)
  string(APPEND table "{\"${name}\", R\"cl(${text})cl\"},\n")
endforeach()
file(CONFIGURE OUTPUT sources.inc CONTENT "@table@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
sampan_add_device(opencl ${sources})
target_include_directories(sampan_opencl SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/khronos")
target_link_libraries(sampan_opencl PRIVATE ${CMAKE_DL_LIBS})
