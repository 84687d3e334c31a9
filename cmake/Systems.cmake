# What the compiler and the linker must be told on each system.
add_link_options($<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip,LINKER:--gc-sections>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(sampan_processor x86_64)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(arm|ARM|aarch64)" AND CMAKE_SIZEOF_VOID_P EQUAL 4)
  set(sampan_processor armv7)
else()
  set(sampan_processor aarch64)
endif()

if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _USE_MATH_DEFINES)
  # A section for each function passes the object format's first limit.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wa,-mbig-obj>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # Its std::filesystem::path writes narrow strings as UTF-8, but reads them byte by byte. Later ones do not.
    find_path(standard_library bits/fs_path.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
      NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    file(READ "${standard_library}/bits/fs_path.h" header)
    string(REPLACE "_UCvt : std::codecvt<wchar_t, char, std::mbstate_t>" "_UCvt : std::codecvt_utf8_utf16<wchar_t>"
      header "${header}")
    set(repaired "${PROJECT_BINARY_DIR}/dependencies/standard-library-repaired")
    file(GENERATE OUTPUT "${repaired}/bits/fs_path.h" CONTENT "${header}")
    include_directories(SYSTEM "${repaired}")
  endif()
elseif(NOT APPLE)
  # Android's pages may be 16 KB, on x86-64 too, and those of Arm servers 64 KB.
  add_link_options(LINKER:-z,max-page-size=$<IF:$<STREQUAL:${sampan_processor},aarch64>,65536,16384>)
endif()
if(WIN32 OR CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT sampan_processor STREQUAL x86_64)
  # These notes are about linking with what much older versions compiled.
  add_compile_options(-Wno-psabi)
endif()
if(NOT sampan_processor STREQUAL x86_64)
  # Outside the kernels, a fused multiply-add would round coordinates and thresholds other than Paddle does.
  add_compile_options(-ffp-contract=off)
endif()

function(sampan_limit_exports target)
  if(NOT APPLE)
    target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
  endif()
endfunction()
