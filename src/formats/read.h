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

/// Reads a `.sampan` file, a model's folder, a tar archive of it, or its graph file with the weights beside
/// it.
Network read(const std::filesystem::path& path);
/// Reads a graph file's bytes and its combined weights, which must outlive the network.
Network read(std::span<const std::byte> graph, std::span<const std::byte> weights);

}  // namespace sampan::formats
