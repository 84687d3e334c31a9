// Sampan's own format, `.sampan`. docs/reference/sampan-format.md is its specification.
#pragma once

#include "formats/settings.h"
#include "formats/source.h"
#include "graph/network.h"

namespace sampan::formats::native {

/// The newest version that is read, and the one that is written.
constexpr uint64_t version = 1;

/// Whether `bytes` begin as a `.sampan` file does.
bool is_native(Bytes bytes);

/// Verifies the whole file. The network's constants point into it.
Network read(const Source& file);
/// The stored file called `name`, if there is one. Neither the graph nor the weights are touched.
std::optional<Source> find_settings(const Source& file, std::string_view name);

/// The bytes of a file, for a network that has been through the portable passes.
std::string encode(const Network& network, const std::vector<SettingsFile>& settings);

}  // namespace sampan::formats::native
