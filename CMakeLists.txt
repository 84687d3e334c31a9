cmake_minimum_required(VERSION 3.25)
project(sampan VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 makes the library larger and no faster: the kernels unroll their own loops.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -ftree-vectorize -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
include(cmake/Systems.cmake)

option(SAMPAN_TESTS "Build the C++ tests" OFF)
option(SAMPAN_FUZZ "Build the fuzzers; see scripts/fuzz" OFF)
option(SAMPAN_PYTHON "Build the Python module" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

# Everything under src/, with its internal headers: for the library, the command, the module and the tests.
file(GLOB_RECURSE sampan_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sampan_sources EXCLUDE REGEX "/src/kernels/simd/")
if(NOT SAMPAN_PYTHON)
  list(FILTER sampan_sources EXCLUDE REGEX "/src/eager/")
endif()
add_library(sampan_core STATIC ${sampan_sources} ${sampan_kernel_objects})
target_include_directories(sampan_core PUBLIC include src)
target_link_libraries(sampan_core PUBLIC sampan_dependencies)
set_source_files_properties(src/kernels/dispatch.cpp PROPERTIES COMPILE_DEFINITIONS "${sampan_kernel_definitions}")
# GCC's -O2 does not vectorize these files' loops over pixels.
set_source_files_properties(src/vision/filter.cpp src/vision/pictures.cpp
  src/vision/image.cpp src/vision/resize.cpp src/vision/warp.cpp src/vision/regions.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_subdirectory(cli)
include(cmake/Library.cmake)
if(SAMPAN_PYTHON)
  add_subdirectory(python)
endif()
add_subdirectory(backends)
if(SAMPAN_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(SAMPAN_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
include(cmake/Precompiled.cmake)
