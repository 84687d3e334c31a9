# OpenVINO's wheel has its headers and its CMake package, so one in the building Python counts too.
if(Python_EXECUTABLE)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c
    "import importlib.util as u; print(u.find_spec('openvino').submodule_search_locations[0])"
    OUTPUT_VARIABLE wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_package(OpenVINO CONFIG QUIET COMPONENTS Runtime HINTS "${wheel}/cmake")
if(NOT OpenVINO_FOUND OR OpenVINO_VERSION VERSION_LESS 2025)
  return()
endif()

sampan_add_device(openvino device.cpp elementwise.cpp maps.cpp pattern.cpp tensors.cpp translator.cpp)
target_link_libraries(sampan_openvino PRIVATE openvino::runtime)
# OpenVINO's headers take longer to compile than the code that uses them, which only builds graphs.
set_target_properties(sampan_openvino PROPERTIES UNITY_BUILD ON)
target_compile_options(sampan_openvino PRIVATE -O0)
