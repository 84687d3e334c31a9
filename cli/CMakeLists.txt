file(GLOB command_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(sampan_commands STATIC ${command_sources})
target_include_directories(sampan_commands PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(sampan_commands PUBLIC sampan_core)
# The parser is slow to optimize, and runs once.
set_source_files_properties(cli.cpp PROPERTIES
  COMPILE_DEFINITIONS SAMPAN_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS "$<IF:$<CONFIG:Release>,-Os,-O0>")

add_executable(sampan_cli main.cpp)
target_link_libraries(sampan_cli PRIVATE sampan_commands)
set_target_properties(sampan_cli PROPERTIES OUTPUT_NAME sampan RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_options(sampan_cli PRIVATE $<$<PLATFORM_ID:Windows>:-municode>)
