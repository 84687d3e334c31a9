// `sampan inspect --parts`.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace sampan::optimize {

/// What a trimmed build has to keep in order to load and run `model`: see core/trimmed.h.
std::set<std::string> parts_needed(const std::filesystem::path& model);

}  // namespace sampan::optimize
