// The tensor of eager mode, and changing one in place.
#pragma once

#include "eager/settings.h"

namespace sampan::eager {

class Record;
struct Variable;
using Var = std::shared_ptr<Variable>;

/// The changes made in place to one block of memory. All views of the block share it.
struct Changes {
  uint64_t count = 0;
  /// The count after the last change that was recorded on the tape.
  uint64_t recorded = 0;
};
using Version = std::shared_ptr<Changes>;

/// A tensor with a history. Its elements may change in place, but never move.
struct Variable {
  explicit Variable(Type known) : type(std::move(known)) {}

  const Tensor& data() const;
  bool is_leaf() const { return !record; }
  /// Throws if it is a view whose history is outdated.
  void check_history() const;
  /// Marks it as sharing the memory of `other`.
  void become_view_of(const Var& other);
  /// Made when something first needs it.
  const Version& version();

  /// With no elements if it is traced.
  Type type;
  bool requires_grad = false;
  /// Whether another tensor's history covers the same memory.
  bool is_view = false;
  /// That tensor. Once it is gone, the view is free to take on a history of its own.
  std::weak_ptr<Variable> base;
  /// For a view, the count of changes when it was taken: a later recorded one outdates its history.
  uint64_t viewed_at = 0;
  bool is_read_only = false;
  /// The op that made it, and which of that op's outputs it is.
  std::shared_ptr<Record> record;
  int slot = 0;
  Var gradient;
  /// With no `gradient`: whether it counts as zeros. They are made only if someone asks for them.
  bool has_zero_gradient = false;
  Version shared_version;
  /// If it stands for a value in a trace.
  std::shared_ptr<Graph> trace;
  int traced_id = -1;
};

Var variable(const Tensor& tensor);
/// The same memory with no history.
Var detached(const Var& source);

/// Overwrites `target` with `value`, which is broadcast and of the same dtype. While the tape records,
/// `target` takes over the history of `value`.
void assign(Settings& settings, const Var& target, const Var& value);

}  // namespace sampan::eager
