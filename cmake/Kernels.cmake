# src/kernels/simd/ is compiled once for each instruction set, each time into a namespace of its own.
if(sampan_processor STREQUAL x86_64)
  set(default_isas sse2 avx2 avx2_vnni avx512 avx512_vnni avx512_bf16)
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
set(flags_avx2_vnni ${flags_avx2} -mavxvnni)
set(flags_avx512_vnni ${flags_avx512} -mavx512vnni)
set(flags_avx512_bf16 ${flags_avx512} -mavx512bf16)
set(flags_emulated ${flags_avx2} -DSAMPAN_EMULATED)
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

# These add only narrow products to the set that they extend, and compile only those folders.
set(base_of_avx2_vnni avx2)
set(folders_avx2_vnni integers)
set(base_of_avx512_vnni avx512)
set(folders_avx512_vnni integers)
set(base_of_avx512_bf16 avx512_vnni avx512)
set(folders_avx512_bf16 bfloats)
# VNNI and bfloat16 in AVX2's instructions, so that tests reach that code on CPUs that have neither.
set(folders_emulated integers bfloats)

set(isas ${SAMPAN_ISAS})
foreach(isa IN LISTS SAMPAN_ISAS)
  list(APPEND isas ${base_of_${isa}})
endforeach()
if(SAMPAN_TESTS AND "avx2" IN_LIST isas)
  list(APPEND isas emulated)
endif()
list(REMOVE_DUPLICATES isas)

foreach(isa IN LISTS isas)
  if(NOT DEFINED folders_${isa})
    set(folders_${isa} . integers)
  endif()
  list(TRANSFORM folders_${isa} REPLACE ".+" "src/kernels/simd/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB simd_sources CONFIGURE_DEPENDS ${patterns})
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
