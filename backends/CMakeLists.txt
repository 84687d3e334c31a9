# Each back end is a plug-in: a shared library that sees Sampan's public headers only, and that the core never needs.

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

file(GLOB backends CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(backend IN LISTS backends)
  cmake_path(GET backend PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
