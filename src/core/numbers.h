#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <type_traits>

namespace sampan {

/// For floats, which libc++'s std::from_chars does not read.
std::optional<double> parse_real(std::string_view digits);

/// The number that all of `digits` spell, as std::from_chars reads it: in no locale, and only if in range.
template <class T>
std::optional<T> parse_number(std::string_view digits) {
#ifndef __cpp_lib_to_chars
  if constexpr (std::is_floating_point_v<T>) {
    return parse_real(digits);
  } else
#endif
  {
    T value{};
    const char *first = digits.data(), *last = first + digits.size();
    const auto [end, error] = std::from_chars(first, last, value);
    return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
  }
}

}  // namespace sampan
