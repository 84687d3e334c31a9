#pragma once

#include <string>
#include <string_view>

namespace sampan {

/// Takes the first character off `text`, which is not empty. If that is not UTF-8, takes one byte and returns
/// -1.
int take_character(std::string_view& text);

/// `bytes` as UTF-8 that cannot steer a terminal: control characters and stray bytes become \xNN.
std::string escaped(std::string_view bytes);

}  // namespace sampan
