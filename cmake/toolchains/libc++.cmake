# This machine, with the compiler and the library that Android and macOS have: Debian's clang-16 and libc++-16-dev.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_HOST_SYSTEM_PROCESSOR})
set(CMAKE_C_COMPILER clang-16)
set(CMAKE_CXX_COMPILER clang++-16)
set(CMAKE_CXX_FLAGS_INIT -stdlib=libc++)
set(CMAKE_FIND_ROOT_PATH /usr/lib/llvm-16)
include(${CMAKE_CURRENT_LIST_DIR}/foreign.cmake)
