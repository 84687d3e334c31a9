// Writing models, as PIR version 3: Paddle 3.2 reads it, and so do later releases.
#pragma once

#include <filesystem>
#include <set>

#include "graph/network.h"

namespace sampan::formats {

/// Writes `prefix`.pdiparams and then `prefix`.json, each atomically. An op that Paddle lacks is written as
/// its expansion. If any have none, an UnsupportedError names them all, and no file is touched.
void write(const Network& network, const std::filesystem::path& prefix);
/// The same under any two names.
void write(const Network& network, const std::filesystem::path& graph, const std::filesystem::path& weights);

/// The same, but for looking at: such an op is written under its own name, as `sampan_OP`, and offsets as
/// inputs. Returns the reasons for these, which are empty if Paddle can run the files too.
std::set<std::string> write_for_viewing(const Network& network, const std::filesystem::path& prefix);

}  // namespace sampan::formats
