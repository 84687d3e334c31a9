// A model with its inputs and outputs in fixed places, as both of Paddle's C++ APIs have it.
#pragma once

#include <sampan/model.h>

#include <optional>

#include "core/error.h"

namespace sampan::compat {

/// Where a model is: at `path`, with its `weights` named or not, or else in memory.
struct Origin {
  std::string path{}, weights{};
  std::string_view graph_bytes{}, weight_bytes{};

  /// Calls `use` with a path, or with the bytes of a graph and of its weights.
  template <class Use>
  auto visit(const Use& use) const {
    const auto bytes = [](std::string_view text) { return std::as_bytes(std::span(text)); };
    if (!graph_bytes.empty()) return use(bytes(graph_bytes), bytes(weight_bytes));
    if (const std::optional<std::filesystem::path> whole = whole_path()) return use(*whole);
    return use(bytes(contents(path)), bytes(contents(weights)));
  }

  /// With the outputs' offsets, as a Session takes it.
  Model load(const Options& options) const;

 private:
  /// A path from which Sampan finds both the graph and these very weights, if there is one.
  std::optional<std::filesystem::path> whole_path() const;
  static std::string contents(const std::string& file);
};

/// Programs ask for ten threads on any machine, and more threads than cores only get in the way.
int usable_threads(int asked);

/// One input or output. Its memory stays where it is for as long as that is large enough, since programs keep
/// pointers to it from run to run.
class Slot {
 public:
  explicit Slot(TensorInfo declared) : info(std::move(declared)) {}

  /// Room for the shape's elements, of this type from now on.
  void* writable(DType dtype);
  /// Null if there are no elements yet. Throws InputError if they are of another type.
  void* readable(DType dtype);
  void copy_from(DType dtype, const void* elements);
  void copy_to(DType dtype, void* elements) const;
  /// Uses the caller's memory from now on.
  void share(void* memory, size_t bytes);
  bool has_elements() const { return memory_ != nullptr; }

  /// Throws InputError if the elements are missing, or too few for the shape.
  Tensor tensor() const;
  /// Takes a run's result. It is copied only if the caller may hold a pointer to the present memory.
  void store(const Tensor& output);

  TensorInfo info;
  Lod lod;

 private:
  size_t bytes_needed() const;
  void require_dtype(DType dtype) const;

  /// Undefined while `memory_` is the caller's.
  Tensor own_;
  void* memory_ = nullptr;
  size_t capacity_ = 0;
  /// Whether the caller may hold a pointer to the memory.
  bool is_lent_ = false;
};

using Slots = std::vector<std::shared_ptr<Slot>>;

/// For one thread at a time. Sessions may share a model, and run at once.
struct Session {
  explicit Session(Model loaded);

  /// The model's outputs, less those that are offsets.
  std::vector<TensorInfo> declared_outputs() const;
  void run();

  Model model;
  Slots inputs, outputs;
};

std::vector<std::string> names_of(const Slots& slots);
/// Null if there is none.
std::shared_ptr<Slot> find(const Slots& slots, const std::string& name);
/// Throws InputError if there is none. `kind` is "input" or "output".
std::shared_ptr<Slot> get(const Slots& slots, const std::string& name, std::string_view kind);

/// Levels of offsets, in another integer type.
template <class To, class From>
std::vector<std::vector<To>> lod_as(const std::vector<std::vector<From>>& lod) {
  std::vector<std::vector<To>> result;
  result.reserve(lod.size());
  for (const std::vector<From>& level : lod) result.emplace_back(level.begin(), level.end());
  return result;
}

}  // namespace sampan::compat
