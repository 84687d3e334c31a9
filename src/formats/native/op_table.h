// The ops that a `.sampan` file can hold.
#pragma once

#include "formats/native/attributes.h"
#include "ops/op.h"

namespace sampan::formats::native {

struct StoredOp {
  static constexpr int any_number = 1 << 20;

  /// In files. It never changes, whatever becomes of the op's struct.
  std::string_view name;
  /// The most that it takes. If a later release gives the op more, this one refuses the file.
  int inputs = 0;
  /// The op that `Exchange` fills in. Null in a build that was trimmed of it.
  Op (*make)(Exchange&) = nullptr;
  /// Passes an op's members to `Exchange`, or returns false if it is of another kind.
  bool (*take)(const Op&, Exchange&) = nullptr;

  /// The attributes of an op whose members all have their defaults.
  Attributes defaults(Exchange::Direction direction = Exchange::save) const;
  /// Throws if an attribute is not one of this op's.
  Op load(Attributes attributes) const;
};

std::span<const StoredOp> stored_ops();

struct SavedOp {
  const StoredOp& entry;
  /// Those that differ from their defaults.
  Attributes attributes;
};

/// Throws UnsupportedError if the format lacks the op. Its blocks are the caller's to save.
SavedOp save(const Op& op);

/// A line for each op, with all that files rely on: as the format's specification lists them.
std::vector<std::string> describe_stored_ops();

}  // namespace sampan::formats::native
