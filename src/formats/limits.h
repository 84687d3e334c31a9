// The limits that every reader holds a file to. docs/reference/formats.md lists them for users.
#pragma once

#include <cstddef>

namespace sampan::formats {

/// The most ops, the most variables and the most blocks in one model.
constexpr size_t max_entries = 1 << 20;
/// The most attributes, inputs or outputs of one op, and the most tensors in one list.
constexpr size_t max_arguments = 4096;
/// How deep blocks may lie inside one another.
constexpr int max_nesting = 16;
/// The most levels of sequence offsets on one tensor.
constexpr int max_lod_levels = 8;

}  // namespace sampan::formats
