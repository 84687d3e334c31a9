# src/kernels/simd/ is compiled once for each instruction set, each time into a namespace of its own.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(default_isas sse2 avx2 avx512)
else()
  set(default_isas neon)
endif()
set(SAMPAN_ISAS "${default_isas}" CACHE STRING "The instruction sets to build kernels for")

set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)

file(GLOB simd_sources CONFIGURE_DEPENDS src/kernels/simd/*.cpp)
foreach(isa IN LISTS SAMPAN_ISAS)
  add_library(sampan_${isa} OBJECT ${simd_sources})
  target_include_directories(sampan_${isa} PRIVATE src)
  target_compile_definitions(sampan_${isa} PRIVATE SAMPAN_ISA=${isa})
  # Register tiles need the optimizer even in a debug build.
  target_compile_options(sampan_${isa} PRIVATE ${flags_${isa}} -O2 -fno-tree-vectorize -ffp-contract=fast -fno-math-errno)
  string(TOUPPER ${isa} upper)
  list(APPEND sampan_kernel_definitions SAMPAN_WITH_${upper})
  list(APPEND sampan_kernel_objects $<TARGET_OBJECTS:sampan_${isa}>)
endforeach()
