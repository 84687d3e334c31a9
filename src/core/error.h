// Raising errors. Shapes, dtypes and lists of integers can be passed to a message as they are.
#pragma once

#include <fmt/core.h>
#include <sampan/tensor.h>

#include <string>
#include <string_view>
#include <vector>

namespace sampan {

using Ints = std::vector<int64_t>;

std::string to_string(const Ints& values);

namespace detail {

template <class T>
decltype(auto) printable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else if constexpr (std::is_same_v<T, Ints>) {
    return sampan::to_string(value);
  } else {
    return (value);
  }
}

std::string format(std::string_view format, fmt::format_args args);

template <class... Args>
std::string format_printable(std::string_view pattern, const Args&... args) {
  return detail::format(pattern, fmt::make_format_args(args...));
}

}  // namespace detail

/// fmt::format, for anything that has a `to_string` too.
template <class... Args>
std::string text(std::string_view pattern, const Args&... args) {
  return detail::format_printable(pattern, detail::printable(args)...);
}

/// Throws an `E`. Give the reason only: callers add the place. At load, an InputError becomes a ModelError.
template <class E = InputError, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view pattern, const Args&... args) {
  throw E(text(pattern, args...));
}

template <class E = InputError, class... Args>
void require(bool condition, std::string_view pattern, const Args&... args) {
  if (!condition) [[unlikely]] {
    fail<E>(pattern, args...);
  }
}

enum class Phase { load, run };

/// Inside a `catch`: throws the same kind of error with `place` before its message. std::bad_alloc and
/// std::length_error become MemoryError; in `Phase::load`, InputError becomes ModelError.
[[noreturn]] void rethrow_at(std::string_view place, Phase phase);

}  // namespace sampan
