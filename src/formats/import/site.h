// The inside of a Site, for the importer and for the rules of control flow and tensor arrays.
#pragma once

#include "formats/import/importer.h"

namespace sampan::formats {

struct Site::State {
  /// Where an argument was found: at most one is set.
  struct Found {
    const Slot* slot = nullptr;
    const Attribute* attribute = nullptr;
  };

  State(Importer& importer, const Operation& operation, const Rule& rule, const Signature& signature);

  /// Looks an argument up, and counts it as honoured.
  Found find(std::string_view name);
  /// The variables of an argument that must be an input.
  const std::vector<int>& variables(std::string_view name);
  /// What its only variable holds.
  Binding binding(std::string_view name) { return importer.read(variables(name)[0]); }
  /// All the inputs, for an op that takes any number of operands.
  const std::vector<Slot>& all_inputs();
  /// The variables of an output: none if the file leaves it out.
  const std::vector<int>& output(int index) const;
  /// Sets each variable of an output to anything, such as a tensor array.
  void set_binding(int index, const Binding& binding);

  /// Writes the outputs, once the inputs have all been read.
  void commit();
  /// What the op has and its translation has not seen to.
  std::vector<std::string> unhonoured() const;

  Importer& importer;
  const Operation& operation;
  const Rule& rule;
  const Signature& signature;
  std::vector<bool> inputs_seen, attributes_seen;
  /// By variable.
  Writes results;
  std::map<int, Values> offsets;
};

}  // namespace sampan::formats
