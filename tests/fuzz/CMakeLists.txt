# Needs Clang, and -fsanitize=fuzzer-no-link among the flags of the whole build: see scripts/fuzz.
add_library(fuzz_harness OBJECT harness.cpp edits.cpp)
target_link_libraries(fuzz_harness PUBLIC sampan_core)
foreach(name files graphs native)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/formats/parse/pir.cpp DIRECTORY ${PROJECT_SOURCE_DIR}
  PROPERTIES COMPILE_OPTIONS -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ignored.txt)
