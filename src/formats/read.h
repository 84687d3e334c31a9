// Reading models. A Paddle file goes through three folders: parse/ turns its bytes into a Program, import/
// turns that into a graph, and translate/ has a rule for each of its ops. native/ reads `.sampan` files.
//
// Weights are left where they are: a network's constants point into the mapped file, which they keep
// open, or into the caller's buffer.
#pragma once

#include <filesystem>
#include <span>

#include "graph/network.h"

namespace sampan::formats {

class Files;

/// The graph file for a folder, for a graph or weights file, or for their common prefix as Paddle takes it.
std::filesystem::path locate(const Files& files);

/// The name of an output that is a level of the offsets of the last true output before it. A file's own names
/// hold no line feeds.
constexpr std::string_view offsets_output = "\n";

/// Reads a `.sampan` file, a model's folder, a tar archive of it, or its graph file with the weights beside
/// it. `with_offsets` adds an `offsets_output` for each level that a Paddle file gives an output.
Network read(const std::filesystem::path& path, bool with_offsets = false);
/// Reads a graph file's bytes and its combined weights, which must outlive the network.
Network read(std::span<const std::byte> graph, std::span<const std::byte> weights, bool with_offsets = false);

}  // namespace sampan::formats
