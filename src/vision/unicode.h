#pragma once

#include <string>
#include <string_view>

namespace sampan::vision {

bool is_utf8(std::string_view text);

/// Puts a line of UTF-8 that was read from left to right into the order in which it is written: Arabic and
/// Hebrew are reversed, while numbers and other scripts within them are not. This is the core of Unicode's
/// bidirectional algorithm, with no explicit embeddings and no mirroring.
std::string in_writing_order(std::string_view text);

}  // namespace sampan::vision
