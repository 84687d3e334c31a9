# Each back end is a plug-in: a shared library that sees Sampan's public headers only, and that the core never needs.

# This folder also builds alone, for the one back end that SAMPAN_BACKEND names; see scripts/device.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(sampan_backends LANGUAGES CXX)
  include(GNUInstallDirs)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_FLAGS_RELEASE -O1)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  set(SAMPAN_BACKEND *)
endif()

# Builds libsampan_NAME.so, as the target sampan_NAME, in the folder where the command and the module look for it.
function(sampan_add_device name)
  add_library(sampan_${name} MODULE ${ARGN})
  target_include_directories(sampan_${name} PRIVATE
    "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../include")
  set_target_properties(sampan_${name} PROPERTIES PREFIX lib INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/sampan-devices")
  if(NOT APPLE AND NOT WIN32)
    target_link_options(sampan_${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
  endif()
  if(TARGET sampan_python)
    add_dependencies(sampan_python sampan_${name})
  endif()
  if(SKBUILD)
    install(TARGETS sampan_${name} LIBRARY DESTINATION sampan/sampan-devices COMPONENT python)
  else()
    install(TARGETS sampan_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/sampan-devices)
  endif()
endfunction()

if(TARGET sampan_python)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/sampan-devices")
  file(CREATE_LINK "${PROJECT_BINARY_DIR}/sampan-devices" "${PROJECT_BINARY_DIR}/python/sampan/sampan-devices" SYMBOLIC)
endif()

file(GLOB backends CONFIGURE_DEPENDS ${SAMPAN_BACKEND}/CMakeLists.txt)
foreach(backend IN LISTS backends)
  cmake_path(GET backend PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
