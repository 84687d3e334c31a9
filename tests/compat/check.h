// For programs that are written as users of Paddle's C++ APIs write them. They run a model with the inputs x,
// float32 [N, 3], and ids, int64 [N, 1] with offsets, and the outputs y = x * [1, 2, 3] and same = ids.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#define CHECK(...) \
  ((__VA_ARGS__) ? 0 : (std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__), std::exit(1), 0))
#define CHECK_THROWS(words, ...)                                       \
  try {                                                                \
    __VA_ARGS__;                                                       \
    CHECK(!"it throws");                                               \
  } catch (const std::runtime_error& error) {                          \
    std::puts(error.what());                                           \
    CHECK(std::string(error.what()).find(words) != std::string::npos); \
  }

inline std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}
