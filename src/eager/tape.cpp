#include "eager/tape.h"

#include <algorithm>
#include <map>
#include <utility>

#include "eager/compute.h"
#include "eager/session.h"
#include "ops/gradients/backward.h"
#include "ops/runs.h"

namespace sampan::eager {
namespace {

bool has_bit(unsigned bits, size_t index) { return (bits >> std::min<size_t>(index, 31) & 1) != 0; }

void remember(Record::Saved& saved, const Var& var, bool keep) {
  saved.dtype = var->type.dtype;
  saved.present = true;
  saved.shape = var->type.shape;
  if (!keep && is_float(saved.dtype)) return;
  // With no history, or an output would keep its own record alive.
  saved.kept = detached(var);
  saved.version = saved.kept->shared_version->count;
}

/// Whether nothing else can see this gradient's memory, which has no gaps or repeats.
bool is_private(const Var& gradient) { return gradient.use_count() == 1 && !gradient->shared_version; }

Var filled(Settings& settings, const Type& like, double value) {
  Var var = variable(allocate(settings, like.dtype, like.shape));
  fill(var->data(), value);
  return var;
}

class BackwardPass {
 public:
  BackwardPass(Settings& settings, bool keep_tape) : settings_(settings), keep_tape_(keep_tape) {}

  /// Adds a gradient to the sum that waits for one of a record's outputs.
  void send(const std::shared_ptr<Record>& record, int slot, Var gradient) {
    Pending& pending = pending_[{record->depth, record.get()}];
    pending.record = record;
    if (std::ssize(pending.gradients) <= slot) pending.gradients.resize(slot + 1);
    Var& sum = pending.gradients[slot];
    if (sum && !is_private(sum) && is_private(gradient)) std::swap(sum, gradient);
    if (!sum) {
      sum = std::move(gradient);
    } else if (is_private(sum)) {
      add_in_place(settings_, sum->data(), gradient->data());
    } else {
      const Type* both[] = {&sum->type, &gradient->type};
      sum = variable(compute(settings_, binary_op(Binary::add), both)[0].value);
    }
  }

  /// Adds a gradient to a tensor's `grad`.
  void deliver(Variable& leaf, Var gradient) {
    if (const Var sum = leaf.gradient) {
      require(!sum->is_read_only, "a gradient cannot be added to a read-only tensor");
      add_in_place(settings_, sum->data(), gradient->data());
      ++sum->version()->count;
    } else {
      const bool can_own = is_private(gradient) && gradient->data().is_dense();
      leaf.gradient = can_own ? std::move(gradient) : variable(copy_of(settings_, gradient->data()));
    }
  }

  /// The deepest record first, by when all that it fed are done.
  void run() {
    while (!pending_.empty()) {
      Pending next = std::move(pending_.extract(std::prev(pending_.end())).mapped());
      try {
        step(*next.record, std::move(next.gradients));
      } catch (...) {
        rethrow_at(text("the gradient of {}", next.record->op.name()), Phase::run);
      }
    }
  }

 private:
  struct Pending {
    std::shared_ptr<Record> record;
    std::vector<Var> gradients;
  };

  static Value restore(Session& session, const Record::Saved& saved) {
    if (!saved.present) return {};
    if (!saved.kept) return session.sizes_only(saved.dtype, saved.shape);
    require(saved.kept->shared_version->count == saved.version,
            "{} was changed in place after it was saved for the gradient", saved.kept->type);
    return session.enter(saved.kept);
  }

  std::vector<Var> differentiate(const Record& record, std::span<const Record::Saved> saved,
                                 std::vector<Var> gradients) {
    require<UnsupportedError>(record.op.has_gradient(), "there is none; detach the op's input or its result");
    Session session(settings_, false);
    Values values;
    values.reserve(2 * saved.size());
    for (const Record::Saved& each : saved) values.push_back(restore(session, each));
    const size_t outputs = saved.size() - record.inputs;
    gradients.resize(outputs);
    for (size_t i = 0; i < outputs; ++i) {
      const Value output = values[record.inputs + i];
      values.push_back(gradients[i]               ? session.enter(gradients[i])
                       : is_float(output.dtype()) ? zeros_like(output)
                                                  : Value{});
    }
    const std::span all(values);
    const Values results = record.op.gradient(
        {all.first(record.inputs), all.subspan(record.inputs, outputs), all.last(outputs), record.wanted});
    gradients.assign(record.inputs, nullptr);
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (!saved[i].source && !saved[i].leaf) continue;
      require<Error>(i < results.size() && results[i] && results[i].shape() == saved[i].shape &&
                         results[i].dtype() == saved[i].dtype,
                     "input {} got none, or one that is not {}{}", i, saved[i].dtype, saved[i].shape);
      gradients[i] = session.leave(results[i]);
    }
    return gradients;
  }

  void step(Record& record, std::vector<Var> gradients) {
    require(!record.saved.empty(),
            "an earlier backward pass freed what it needs; pass retain_graph=True to that one");
    for (const auto& watcher : std::vector(record.watchers)) {
      const Var var = watcher.lock();
      if (var && var->record.get() == &record && var->slot < std::ssize(gradients) && gradients[var->slot])
        deliver(*var, gradients[var->slot]);
    }
    // Another thread may reach this record while a kernel runs, so the pass works on a list of its own.
    const std::vector<Record::Saved> saved = keep_tape_ ? record.saved : std::exchange(record.saved, {});
    gradients = differentiate(record, saved, std::move(gradients));
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (saved[i].source) send(saved[i].source, saved[i].slot, std::move(gradients[i]));
      if (saved[i].leaf) deliver(*saved[i].leaf, std::move(gradients[i]));
    }
  }

  Settings& settings_;
  bool keep_tape_;
  std::map<std::pair<int64_t, const Record*>, Pending> pending_;
};

}  // namespace

void Record::add(const Op& op, std::span<const Var* const> inputs, std::span<const Var> outputs) {
  const auto record = std::make_shared<Record>(op);
  record->inputs = static_cast<int>(inputs.size());
  record->saved.resize(inputs.size() + outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && (*inputs[i])->requires_grad) record->wanted |= 1U << std::min<size_t>(i, 31);
  }
  const Kept kept = op.keeps({.wanted = record->wanted});
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const Var& input = *inputs[i];
    Saved& saved = record->saved[i];
    remember(saved, input, has_bit(kept.inputs, i));
    if (!input->requires_grad) continue;
    if (input->is_leaf()) {
      saved.leaf = input;
    } else {
      saved.source = input->record;
      saved.slot = input->slot;
      record->depth = std::max(record->depth, input->record->depth + 1);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    remember(record->saved[inputs.size() + i], outputs[i], has_bit(kept.outputs, i));
    if (!is_float(outputs[i]->type.dtype)) continue;
    outputs[i]->requires_grad = true;
    outputs[i]->record = record;
    outputs[i]->slot = static_cast<int>(i);
  }
}

Record::~Record() {
  std::vector<std::shared_ptr<Record>> chain;
  const auto unlink = [&](Record& record) {
    for (Saved& each : record.saved) {
      if (each.source) chain.push_back(std::move(each.source));
    }
  };
  unlink(*this);
  while (!chain.empty()) {
    const std::shared_ptr<Record> last = std::move(chain.back());
    chain.pop_back();
    if (last.use_count() == 1) unlink(*last);
  }
}

void backward(Settings& settings, const Var& root, const Var& seed, bool keep_tape) {
  require(!settings.trace, "a trace cannot hold a backward pass");
  require(root->requires_grad, "the tensor depends on nothing that requires a gradient");
  root->check_history();
  const Type& type = root->type;
  Var gradient;
  if (seed) {
    require(seed->type.dtype == type.dtype && seed->type.shape == type.shape, "{} is not a gradient for {}",
            seed->type, type);
    gradient = detached(seed);
  } else {
    gradient = filled(settings, type, 1);
  }
  BackwardPass pass(settings, keep_tape);
  if (root->is_leaf()) return pass.deliver(*root, std::move(gradient));
  pass.send(root->record, root->slot, std::move(gradient));
  pass.run();
}

Var gradient_of(Settings& settings, Variable& var) {
  if (!var.gradient && var.has_zero_gradient) var.gradient = filled(settings, var.type, 0);
  return var.gradient;
}

void clear_gradient(Variable& var, bool to_zeros) {
  var.has_zero_gradient = to_zeros && (var.gradient || var.has_zero_gradient);
  var.gradient = nullptr;
}

}  // namespace sampan::eager
