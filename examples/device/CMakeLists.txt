cmake_minimum_required(VERSION 3.16)
project(sampan_sample_device C)

# A plug-in needs one header of Sampan's, and none of its libraries.
find_path(SAMPAN_INCLUDE_DIR sampan/device.h REQUIRED)

add_library(sampan_sample MODULE device.c kernels.c)
target_include_directories(sampan_sample PRIVATE "${SAMPAN_INCLUDE_DIR}")
set_target_properties(sampan_sample PROPERTIES PREFIX lib C_STANDARD 99 C_VISIBILITY_PRESET hidden)
install(TARGETS sampan_sample LIBRARY DESTINATION lib/sampan-devices)
