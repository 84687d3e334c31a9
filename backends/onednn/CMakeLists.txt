find_package(dnnl 3 CONFIG QUIET)
if(NOT dnnl_FOUND)
  return()
endif()

sampan_add_device(onednn builder.cpp device.cpp elementwise.cpp layers.cpp norms.cpp schedule.cpp)
target_link_libraries(sampan_onednn PRIVATE DNNL::dnnl)
# oneDNN's header takes longer to compile than the code that uses it.
set_target_properties(sampan_onednn PROPERTIES UNITY_BUILD ON)
find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(sampan_onednn PRIVATE OpenMP::OpenMP_CXX)
endif()
