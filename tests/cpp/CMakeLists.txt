file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(sampan_tests ${test_sources} ../fuzz/edits.cpp ../fuzz/harness.cpp)
target_link_libraries(sampan_tests PRIVATE sampan_core GTest::gtest_main)
target_compile_definitions(sampan_tests PRIVATE SAMPAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests are slow to optimize and quick to run.
target_compile_options(sampan_tests PRIVATE -O0)
add_test(NAME sampan_tests COMMAND sampan_tests)

# The kernels alone, for scripts/test-arm --quick.
file(GLOB table_sources CONFIGURE_DEPENDS *table_test.cpp)
set(source ${PROJECT_SOURCE_DIR}/src)
add_executable(sampan_kernel_tests EXCLUDE_FROM_ALL ${table_sources} ${sampan_kernel_objects}
  ${source}/kernels/cpu.cpp ${source}/kernels/dispatch.cpp ${source}/core/error.cpp)
target_include_directories(sampan_kernel_tests PRIVATE ${source} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sampan_kernel_tests PRIVATE sampan_dependencies GTest::gtest_main)
target_compile_options(sampan_kernel_tests PRIVATE -O0)
target_compile_definitions(sampan_kernel_tests PRIVATE FMT_HEADER_ONLY ${sampan_kernel_definitions})
