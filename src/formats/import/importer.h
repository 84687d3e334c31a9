// Turning a program's mutable variables into a graph in SSA form.
#pragma once

#include <map>
#include <unordered_map>

#include "formats/import/binding.h"
#include "formats/import/signature.h"
#include "formats/parse/program.h"
#include "graph/network.h"

namespace sampan::formats {

/// Throws one UnsupportedError for all the ops and attributes that we lack. `with_offsets` is that of `read`.
Network import_program(const Program& program, bool with_offsets = false);

/// Variables, by their storage, and what they hold.
using Writes = std::map<int, Binding>;

class Importer {
 public:
  explicit Importer(const Program& program);

  Network run(bool with_offsets);

  const Program& program() const { return program_; }
  /// The graph that ops are being added to.
  Graph& graph() const { return *scopes_.back().graph; }

  /// What a variable holds, in whichever graph it was made; unset if nothing.
  const Binding& peek(int variable) const;
  /// What a variable holds, as values of `graph()`. Throws if it is unset.
  Binding read(int variable) const;
  void write(int variable, Binding binding);
  /// Notes that we do not compute one of an op's outputs, so that reading it is a thing that we lack.
  void leave_unwritten(int variable, const Operation& writer) { uses_[storage(variable)].left_by = &writer; }

  bool is_read(int variable) const { return uses_[storage(variable)].reads > 0; }
  void count_as_read(int variable) { ++uses_[storage(variable)].reads; }
  /// The declared dtype and shape, unless there are none or they cannot be trusted.
  std::optional<Type> declared(int variable) const;

  /// Adds a block's ops to `graph()`, and returns the operands of its closing `yield`, if it has one.
  std::vector<Binding> translate(int block, const std::vector<Binding>& arguments = {});
  /// Calls `work` with `inner` as `graph()`. What it writes is returned, and is not seen outside.
  Writes within(Graph& inner, FunctionRef<void()> work);

  void add_output(int64_t column, std::string name, int variable);
  /// Notes that `guess` stands for `source` without those of `axes` that have size 1, which is not known yet.
  /// Where that is all but an output, the guess is not needed: see Port::loose_axes.
  void note_guessed_squeeze(Value guess, Value source, Ints axes);

 private:
  struct Scope {
    Graph* graph;
    Writes writes{};
  };
  struct Uses {
    int reads = 0, writes = 0;
    /// The op that has this as an output, if its rule did not set it.
    const Operation* left_by = nullptr;
  };
  struct Entry {
    const Rule* rule;
    std::optional<Signature> signature{};
  };
  struct Output {
    Port port;
    Value value;
    Values offsets;
  };
  struct Guess {
    Value source;
    Ints axes;
  };

  int storage(int variable) const { return program_.variables[variable].storage; }
  void survey(const Operation& operation);
  std::vector<Port> bind_inputs();
  void translate(const Operation& operation, size_t index);
  void apply_rule(const Operation& operation);
  void bind_stand_ins(const Operation& operation);
  void report_problems() const;
  Output without_guess(Output output) const;

  const Program& program_;
  const Rules rules_ = all_rules();
  std::unordered_map<std::string_view, Entry> entries_;
  std::vector<Uses> uses_;
  std::deque<Scope> scopes_;
  std::multimap<int64_t, Output> outputs_;
  /// By the ids of values in the outermost graph.
  std::map<int, Guess> guesses_;
  /// What we lack, and the ops that need it.
  std::map<std::string, std::vector<const Operation*>> problems_;
  std::string origin_;
  int depth_ = 0;
  /// A loop's body is translated several times, so nested loops need a bound on the work.
  int64_t allowance_;
};

}  // namespace sampan::formats
