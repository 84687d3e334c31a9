// What ProgramDesc and `.nb` files share: named variables in nested scopes, and the versions of ops.
#pragma once

#include <unordered_map>

#include "formats/parse/program.h"

namespace sampan::formats {

/// A VarDesc.
struct Declaration {
  std::string_view name;
  int64_t kind = 0;
  bool persistable = false;
  int64_t code = -1;
  Ints sizes{};
  int64_t lod_levels = 0;
};

/// Builds a program block by block: `open_block`, then its variables, then its ops.
class LegacyBuilder {
 public:
  explicit LegacyBuilder(Program& program) : program_(program) {}

  void open_block(int64_t parent);
  void declare(const Declaration& declaration);
  /// Adds a variable to a slot, by its name in the open block or in one around it.
  void add_variable(Slot& slot, std::string_view name);
  void add_operation(Operation operation);
  /// Notes the version of an op's definition that the file's writer had.
  void note_version(std::string_view op, int64_t version);

  /// Whether an attribute only records where its op came from, and need not be parsed.
  static bool is_bookkeeping(std::string_view attribute);

 private:
  struct Scope {
    int parent, depth;
    std::unordered_map<std::string_view, int> names{};
  };

  std::optional<int> find(std::string_view name) const;
  int block() const { return static_cast<int>(scopes_.size()) - 1; }

  Program& program_;
  std::deque<Scope> scopes_;
};

}  // namespace sampan::formats
