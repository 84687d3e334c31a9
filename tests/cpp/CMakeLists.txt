file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(sampan_tests ${test_sources})
target_link_libraries(sampan_tests PRIVATE sampan_core GTest::gtest_main)
target_compile_definitions(sampan_tests PRIVATE SAMPAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests are slow to optimize and quick to run.
target_compile_options(sampan_tests PRIVATE -O0)
add_test(NAME sampan_tests COMMAND sampan_tests)
