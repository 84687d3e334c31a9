# Parsing the standard headers is a third of the time that a file takes to compile, or to lint.
# CMAKE_DISABLE_PRECOMPILE_HEADERS turns this off, which shows any #include that a file forgot.
set(standard_headers <algorithm> <array> <atomic> <cmath> <cstring> <functional> <map> <memory> <numeric>
  <optional> <span> <stdexcept> <string> <string_view> <unordered_map> <variant> <vector>)

function(sampan_precompile target)
  if(NOT TARGET ${target})
    return()
  endif()
  list(TRANSFORM ARGN REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>" OUTPUT_VARIABLE headers)
  target_precompile_headers(${target} PRIVATE ${headers})
  # A precompiled header fits only the options that it was made with.
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    get_source_file_property(options "${source}" TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

sampan_precompile(sampan_core ${standard_headers})
sampan_precompile(sampan_trimmed_hot ${standard_headers})
sampan_precompile(sampan_trimmed_small ${standard_headers})
sampan_precompile(sampan_commands ${standard_headers} <filesystem>)
sampan_precompile(sampan_python <Python.h> ${standard_headers} <filesystem>)
sampan_precompile(sampan_tests ${standard_headers} <filesystem> <random> <gtest/gtest.h>)
