# src/kernels/simd/ is compiled once for each instruction set, each time into a namespace of its own.
if(sampan_processor STREQUAL x86_64)
  set(default_isas sse2 avx2 avx512)
elseif(sampan_processor STREQUAL armv7)
  set(default_isas neon)
else()
  set(default_isas neon)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(APPEND default_isas sve)
  endif()
endif()
set(SAMPAN_ISAS "${default_isas}" CACHE STRING "The instruction sets to build kernels for")

set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
set(flags_sve -march=armv8.4-a+sve+fp16+i8mm+bf16 -msve-vector-bits=256)

set(kernel_flags "")
if(sampan_processor STREQUAL armv7)
  # GCC keeps floats out of NEON, which flushes subnormals, unless it may take liberties. We allow it no others.
  set(flags_neon -mfpu=neon -marm "$<$<CXX_COMPILER_ID:GNU>:-funsafe-math-optimizations;-fno-associative-math>"
    "$<$<CXX_COMPILER_ID:GNU>:-fno-reciprocal-math;-fsigned-zeros>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT sampan_processor STREQUAL x86_64)
  # Scheduling before registers are given out hoists loads until the sums spill.
  set(kernel_flags -fno-schedule-insns)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND WIN32)
  # There GCC aligns the stack to 16 bytes only, and would still spill wider vectors with aligned moves.
  set(kernel_flags -Wa,-muse-unaligned-vector-move)
endif()

file(GLOB simd_sources CONFIGURE_DEPENDS src/kernels/simd/*.cpp)
foreach(isa IN LISTS SAMPAN_ISAS)
  add_library(sampan_${isa} OBJECT ${simd_sources})
  target_include_directories(sampan_${isa} PRIVATE src)
  target_compile_definitions(sampan_${isa} PRIVATE SAMPAN_ISA=${isa})
  # Register tiles need the optimizer even in a debug build.
  target_compile_options(sampan_${isa} PRIVATE ${flags_${isa}} -O2 -fno-tree-vectorize -ffp-contract=fast -fno-math-errno
    ${kernel_flags})
  string(TOUPPER ${isa} upper)
  list(APPEND sampan_kernel_definitions SAMPAN_WITH_${upper})
  list(APPEND sampan_kernel_objects $<TARGET_OBJECTS:sampan_${isa}>)
endforeach()
