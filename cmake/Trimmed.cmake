# trimmed/libsampan: Model and Tensor, with only the ops, kernels and readers that the models in SAMPAN_TRIM_FOR
# need. src/core/trimmed.h tells how the rest is left out.
set(SAMPAN_TRIM_FOR "" CACHE STRING "Models to build a trimmed library for")
set(SAMPAN_TRIM_KEEP "" CACHE STRING "More parts for the trimmed library, such as half_precision")
set(SAMPAN_COMMAND "" CACHE FILEPATH "A sampan command of this version, to read those models. By default one is built")
if(NOT SAMPAN_TRIM_FOR)
  return()
endif()

set(command "${SAMPAN_COMMAND}")
if(NOT command AND CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "SAMPAN_TRIM_FOR needs SAMPAN_COMMAND in a cross build: a sampan that runs on this machine")
elseif(NOT command)
  set(command $<TARGET_FILE:sampan_cli>)
endif()
set(models "")
foreach(model IN LISTS SAMPAN_TRIM_FOR)
  cmake_path(ABSOLUTE_PATH model BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
  if(NOT EXISTS "${model}")
    message(FATAL_ERROR "SAMPAN_TRIM_FOR: there is no ${model}")
  endif()
  list(APPEND models "${model}")
endforeach()
set(folder "${PROJECT_BINARY_DIR}/trimmed")
add_custom_target(sampan_parts BYPRODUCTS "${folder}/parts.inc" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-Dcommand=${command}" "-Dmodels=${models}" "-Dparts=${SAMPAN_TRIM_KEEP}"
    "-Doutput=${folder}/parts.inc" -P "${CMAKE_CURRENT_LIST_DIR}/ListParts.cmake")

function(sampan_trimmed_objects name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  add_dependencies(${name} sampan_parts)
  target_include_directories(${name} PRIVATE include src "${folder}")
  target_compile_definitions(${name} PRIVATE SAMPAN_KEPT_PARTS="parts.inc")
  target_link_libraries(${name} PRIVATE sampan_dependencies)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

# The kernels are the full library's. Only their table is compiled again.
list(TRANSFORM sampan_kernel_objects REPLACE ".+" "$<FILTER:\\0,EXCLUDE,/table\\\\.cpp>" OUTPUT_VARIABLE objects)
foreach(isa IN LISTS isas)
  get_target_property(tables sampan_${isa} SOURCES)
  list(FILTER tables INCLUDE REGEX "/table\\.cpp$")
  if(tables)
    sampan_trimmed_objects(sampan_trimmed_${isa} ${tables})
    target_compile_options(sampan_trimmed_${isa} PRIVATE $<TARGET_PROPERTY:sampan_${isa},COMPILE_OPTIONS>)
    target_compile_definitions(sampan_trimmed_${isa} PRIVATE SAMPAN_ISA=${isa})
  endif()
endforeach()

# Where a run spends its time, the code is made fast, and elsewhere small.
set(hot_files "/src/(kernels/|ops/fused/|ops/copy\\.|core/(elements|thread_pool)\\.)")
set(small ${sampan_sources})
list(FILTER small INCLUDE REGEX "/src/(core|kernels|ops|graph|formats|passes|devices|runtime)/")
list(FILTER small EXCLUDE REGEX "/src/formats/write/")
set(hot ${small})
list(FILTER hot INCLUDE REGEX "${hot_files}")
list(FILTER small EXCLUDE REGEX "${hot_files}")
sampan_trimmed_objects(sampan_trimmed_hot ${hot})
sampan_trimmed_objects(sampan_trimmed_small ${small})
target_compile_options(sampan_trimmed_hot PRIVATE -O2)
target_compile_options(sampan_trimmed_small PRIVATE -Os $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_library(sampan_trimmed SHARED ${objects})
target_link_libraries(sampan_trimmed PRIVATE sampan_dependencies)
target_compile_features(sampan_trimmed PUBLIC cxx_std_20)
target_include_directories(sampan_trimmed PUBLIC include)
set_target_properties(sampan_trimmed PROPERTIES OUTPUT_NAME sampan LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY "${folder}" RUNTIME_OUTPUT_DIRECTORY "${folder}" ARCHIVE_OUTPUT_DIRECTORY "${folder}"
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
sampan_limit_exports(sampan_trimmed)

add_executable(sampan_trimmed_run EXCLUDE_FROM_ALL tests/trimmed/run.cpp)
target_link_libraries(sampan_trimmed_run PRIVATE sampan_trimmed)
