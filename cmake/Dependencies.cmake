find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
add_library(sampan_dependencies INTERFACE)
target_link_libraries(sampan_dependencies INTERFACE Threads::Threads fmt::fmt)
