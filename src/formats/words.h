// Small helpers for the text in files.
#pragma once

#include <string>
#include <string_view>

namespace sampan::formats {

/// Cuts the part up to the first `separator`, or all, off the front of `words`.
std::string_view take_word(std::string_view& words, char separator);

/// Text from a file, fit for a message: cut short, and with control characters and broken UTF-8 escaped.
std::string shown(std::string_view name);

}  // namespace sampan::formats
