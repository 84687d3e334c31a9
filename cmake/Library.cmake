# The shared library, and the package that find_package(sampan) reads.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(sampan_shared SHARED $<TARGET_OBJECTS:sampan_core> ${sampan_kernel_objects}
  src/compat/c/objects.cpp src/compat/c/models.cpp src/compat/c/tasks.cpp)
target_include_directories(sampan_shared PRIVATE src)
set_source_files_properties(src/compat/c/objects.cpp PROPERTIES COMPILE_DEFINITIONS SAMPAN_VERSION="${PROJECT_VERSION}")
add_library(sampan::sampan ALIAS sampan_shared)
target_link_libraries(sampan_shared PRIVATE sampan_dependencies)
target_compile_features(sampan_shared PUBLIC cxx_std_20)
target_include_directories(sampan_shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(sampan_shared PROPERTIES OUTPUT_NAME sampan EXPORT_NAME sampan LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
sampan_limit_exports(sampan_shared)

install(TARGETS sampan_shared EXPORT sampan)
install(TARGETS sampan_cli)
install(DIRECTORY include/sampan TYPE INCLUDE)
install(FILES LICENSE THIRD-PARTY.txt TYPE DOC)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sampan)
install(EXPORT sampan NAMESPACE sampan:: FILE sampan-config.cmake DESTINATION ${package_dir})
# A program builds against any later release. Structs may grow, so the library's soname has the minor version too.
write_basic_package_version_file(sampan-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/sampan-config-version.cmake DESTINATION ${package_dir})
