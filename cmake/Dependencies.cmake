# Each library is taken as installed, else as its pinned upstream release, else as Debian's package. All are
# compiled or linked in statically. Debian 12's versions are the floor.
include(${CMAKE_CURRENT_LIST_DIR}/Obtain.cmake)

find_package(Threads REQUIRED)
add_library(sampan_dependencies INTERFACE)
target_link_libraries(sampan_dependencies INTERFACE Threads::Threads)

function(sampan_use name)
  sampan_obtain(${name} ${ARGN})
  target_include_directories(sampan_dependencies SYSTEM INTERFACE "${${name}_root}/include")
  set(${name}_root "${${name}_root}" PARENT_SCOPE)
endfunction()

sampan_use(fmt HEADER fmt/core.h DEBIAN libfmt-dev
  URL https://github.com/fmtlib/fmt/archive/9.1.0.tar.gz
  SHA256 5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2)
# Debian has no static fmt. All formatting goes through this one file, so it alone compiles fmt's code.
set_source_files_properties(src/core/error.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)

sampan_use(protozero HEADER protozero/pbf_reader.hpp DEBIAN libprotozero-dev
  URL https://github.com/mapbox/protozero/archive/v1.7.1.tar.gz
  SHA256 27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99)

# Its last release, 1.1.0, does not compile with GCC 14.
sampan_use(rapidjson HEADER rapidjson/document.h DEBIAN rapidjson-dev
  URL https://github.com/Tencent/rapidjson/archive/24b5e7a8b27f42fa16b96fc70aade9106cf7102f.tar.gz
  SHA256 2d2601a82d2d3b7e143a3c8d43ef616671391034bc46891a9816b79cf2d3e7a8)
if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
  # Where that release is what is installed, a copy without its one faulty and unused line comes first.
  file(READ "${rapidjson_root}/include/rapidjson/document.h" document)
  string(REGEX REPLACE "GenericStringRef& operator=[^\n]*length = rhs.length; }" "" repaired "${document}")
  set(copy "${PROJECT_BINARY_DIR}/dependencies/rapidjson-repaired")
  if(NOT repaired STREQUAL document)
    if(NOT EXISTS "${copy}")
      file(COPY "${rapidjson_root}/include/rapidjson" DESTINATION "${copy}")
      file(WRITE "${copy}/rapidjson/document.h" "${repaired}")
    endif()
    target_include_directories(sampan_dependencies SYSTEM BEFORE INTERFACE "${copy}")
  endif()
endif()

sampan_use(cli11 HEADER CLI/CLI.hpp DEBIAN libcli11-dev
  URL https://github.com/CLIUtils/CLI11/archive/v2.3.2.tar.gz
  SHA256 aac0ab42108131ac5d3344a9db0fdf25c4db652296641955720a4fbe52334e22)

sampan_obtain(xxhash HEADER xxhash.h DEBIAN libxxhash-dev
  URL https://github.com/Cyan4973/xxHash/archive/v0.8.2.tar.gz
  SHA256 baee0c6afd4f03165de7a4e67988d16f0f2b257b51d0e3cb91909302a26a79c4)
# Its release has the header at the top. Every load hashes all the weights, so that is optimized in any build.
set_source_files_properties(src/formats/native/container.cpp src/devices/digest.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-idirafter${xxhash_root};-idirafter${xxhash_root}/include")

sampan_use(libyaml HEADER yaml.h LIBRARY libyaml.a DEBIAN libyaml-dev
  URL https://github.com/yaml/libyaml/archive/0.2.5.tar.gz
  SHA256 fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e)
if(EXISTS "${libyaml_root}/src/parser.c")
  # Its own CMakeLists.txt is too old for CMake 4, and does no more than this.
  file(GLOB yaml_sources "${libyaml_root}/src/*.c")
  add_library(sampan_yaml STATIC ${yaml_sources})
  target_include_directories(sampan_yaml PRIVATE "${libyaml_root}/include")
  target_compile_definitions(sampan_yaml PRIVATE YAML_VERSION_STRING="0.2.5"
    YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5)
  target_compile_options(sampan_yaml PRIVATE -w)
  target_link_libraries(sampan_dependencies INTERFACE sampan_yaml)
else()
  find_library(yaml_archive libyaml.a HINTS "${libyaml_root}/lib/${CMAKE_LIBRARY_ARCHITECTURE}" NO_CACHE REQUIRED)
  target_link_libraries(sampan_dependencies INTERFACE "${yaml_archive}")
endif()

if(SAMPAN_TESTS)
  sampan_obtain(googletest HEADER gtest/gtest.h LIBRARY libgtest.a DEBIAN libgtest-dev
    URL https://github.com/google/googletest/archive/release-1.12.1.tar.gz
    SHA256 81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2)
  if(EXISTS "${googletest_root}/CMakeLists.txt")
    add_subdirectory("${googletest_root}" googletest EXCLUDE_FROM_ALL SYSTEM)
    target_compile_options(gtest PRIVATE -O0)
  else()
    find_package(GTest CONFIG REQUIRED HINTS "${googletest_root}" NO_CMAKE_PACKAGE_REGISTRY)
  endif()
endif()
