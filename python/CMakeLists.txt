find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp bindings/eager/*.cpp)
nanobind_add_module(sampan_python NB_SUPPRESS_WARNINGS NOMINSIZE ${binding_sources})
target_link_libraries(sampan_python PRIVATE sampan_commands)
target_compile_definitions(sampan_python PRIVATE SAMPAN_VERSION="${PROJECT_VERSION}")
sampan_limit_exports(sampan_python)
target_include_directories(sampan_python PRIVATE bindings)
set(package "${CMAKE_CURRENT_BINARY_DIR}/sampan")
set_target_properties(sampan_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}")

# With links to the sources beside the module, PYTHONPATH=build/python imports the whole package.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/sampan" sampan/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY "${package}")
foreach(entry IN LISTS entries)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/sampan/${entry}" "${package}/${entry}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS sampan_python LIBRARY DESTINATION sampan COMPONENT python)
endif()
