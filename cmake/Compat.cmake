# Stand-ins for the libraries of Paddle Lite and Paddle Inference. Each holds the runtime, as the one that it
# replaces does, so that a program changes one file. `--component paddle` installs them alone.
set(compat ${PROJECT_SOURCE_DIR}/src/compat)

add_library(sampan_session OBJECT ${compat}/session.cpp)
add_library(sampan_lite OBJECT ${compat}/lite/predictor.cpp ${compat}/lite/tensor.cpp
  ${compat}/lite/names.cpp ${compat}/lite/image_preprocess.cpp)
add_library(sampan_lite_saving OBJECT ${compat}/lite/full.cpp)
foreach(objects sampan_session sampan_lite sampan_lite_saving)
  target_link_libraries(${objects} PRIVATE sampan_core)
endforeach()
set_source_files_properties(${compat}/lite/predictor.cpp ${compat}/inference/inference.cpp
  PROPERTIES COMPILE_DEFINITIONS SAMPAN_VERSION="${PROJECT_VERSION}")
add_custom_target(sampan_compat)

function(sampan_stand_in target)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE sampan_core sampan_session)
  if(NOT APPLE)
    target_link_options(${target} PRIVATE "LINKER:--version-script=${compat}/exports.map")
  endif()
  install(TARGETS ${target} EXPORT sampan COMPONENT paddle)
  add_dependencies(sampan_compat ${target})
endfunction()

sampan_stand_in(paddle_light_api_shared ${compat}/lite/light.cpp $<TARGET_OBJECTS:sampan_lite>)
sampan_stand_in(paddle_full_api_shared $<TARGET_OBJECTS:sampan_lite> $<TARGET_OBJECTS:sampan_lite_saving>)
set(folder ${CMAKE_INSTALL_INCLUDEDIR}/paddle_lite)
install(DIRECTORY ${compat}/lite/include/ DESTINATION ${folder} COMPONENT paddle)
foreach(target paddle_light_api_shared paddle_full_api_shared)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${compat}/lite/include> $<INSTALL_INTERFACE:${folder}>)
  add_library(sampan::${target} ALIAS ${target})
endforeach()

# Programs include the header by its name, or by its path in Paddle's archive.
sampan_stand_in(paddle_inference ${compat}/inference/inference.cpp)
set(folder ${CMAKE_INSTALL_INCLUDEDIR}/paddle_inference)
install(DIRECTORY ${compat}/inference/include/ DESTINATION ${folder} COMPONENT paddle)
install(DIRECTORY ${compat}/inference/include/ DESTINATION ${folder}/paddle/include COMPONENT paddle)
target_include_directories(paddle_inference INTERFACE
  $<BUILD_INTERFACE:${compat}/inference/include> $<INSTALL_INTERFACE:${folder}>)
add_library(sampan::paddle_inference ALIAS paddle_inference)

# The Java API, if there is a JDK. Android's NDK has a jni.h of its own.
find_program(SAMPAN_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin NO_CMAKE_FIND_ROOT_PATH)
if(SAMPAN_JAVAC AND (ANDROID OR NOT CMAKE_CROSSCOMPILING))
  file(REAL_PATH "${SAMPAN_JAVAC}" javac)
  cmake_path(GET javac PARENT_PATH jdk_programs)
  file(GLOB_RECURSE jni_folders "${jdk_programs}/../include/jni.h" "${jdk_programs}/../include/jni_md.h")
  list(TRANSFORM jni_folders REPLACE "/[^/]*$" "")
endif()
if(jni_folders)
  sampan_stand_in(paddle_lite_jni ${compat}/java/jni.cpp $<TARGET_OBJECTS:sampan_lite> $<TARGET_OBJECTS:sampan_lite_saving>)
  if(NOT ANDROID)
    target_include_directories(paddle_lite_jni SYSTEM PRIVATE ${jni_folders})
  endif()
  file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS ${compat}/java/*.java)
  add_custom_command(OUTPUT PaddlePredictor.jar DEPENDS ${java_sources} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf java-classes
    COMMAND "${javac}" --release 8 -Xlint:-options -d java-classes ${java_sources}
    COMMAND "${jdk_programs}/jar" cf PaddlePredictor.jar -C java-classes .)
  add_custom_target(sampan_jar ALL DEPENDS PaddlePredictor.jar)
  add_dependencies(sampan_compat sampan_jar)
  install(FILES ${PROJECT_BINARY_DIR}/PaddlePredictor.jar DESTINATION ${CMAKE_INSTALL_DATADIR}/java COMPONENT paddle)
endif()
