# Code that runs once for a model or a command is optimized for size, which keeps the library and the wheel under 5 MB.
# What parses, checks or packs whole files is not among it.
file(GLOB cold_sources CONFIGURE_DEPENDS src/formats/translate/*.cpp src/formats/write/*.cpp src/devices/*.cpp
  src/optimize/*.cpp src/formats/archive.cpp src/formats/import/flow.cpp src/formats/import/scales.cpp src/formats/native/op_table.cpp
  src/formats/native/write.cpp)
file(GLOB cold_vision CONFIGURE_DEPENDS src/vision/recipe*.cpp src/vision/settings.cpp src/vision/ocr/table*.cpp
  src/vision/tasks/classifier.cpp src/vision/tasks/detector.cpp src/vision/tasks/layout.cpp src/vision/tasks/task_model.cpp
  src/vision/tasks/verdicts.cpp src/vision/preparation.cpp)
list(APPEND cold_sources ${cold_vision})
list(FILTER cold_sources EXCLUDE REGEX "/(digest|immediate|ranges|rounding|shrink|study|tracer)\\.cpp$")
set(for_size "$<$<CONFIG:Release>:-Os>")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS ${for_size})
target_compile_options(sampan_commands PRIVATE ${for_size})
if(TARGET sampan_opencl)
  target_compile_options(sampan_opencl PRIVATE ${for_size})
endif()
