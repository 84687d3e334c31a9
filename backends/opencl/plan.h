// A subgraph at fixed shapes, as a list of launches.
#pragma once

#include <deque>

#include "opencl/tuner.h"

namespace sampan::backend::opencl {

/// The memory behind one tensor or table.
struct Storage {
  enum Form : uint8_t {
    texels,  // float32, and the booleans and 8-bit integers, which any float holds exactly
    floats,  // the same with no padding, on the way to or from the host
    longs,   // int32 and int64
  };
  Form form = texels;
  /// In texels for those, else in bytes.
  int64_t size = 0;
  /// If null, it borrows a slot of the scratch memory from its first launch to its last.
  std::shared_ptr<Memory> own{};
  int first = -1, last = -1, slot = -1;
};

/// A kernel's argument: memory, a float, or an int or a vector of them.
struct Argument {
  Argument(Storage* memory) : storage(memory) {}
  Argument(float value);
  template <std::integral T>
  Argument(T value) : words{static_cast<cl_int>(value)} {}
  Argument(const std::vector<int64_t>& vector) : words(vector.begin(), vector.end()) {}

  Storage* storage = nullptr;
  std::vector<cl_int> words;
};

using Arguments = std::vector<Argument>;

/// The slots for texels and for plain buffers, largest first. A device runs one plan at a time, so all share
/// them.
struct Scratch {
  struct Slot {
    int64_t size = 0;
    Memory memory;
  };
  std::vector<Slot> slots[2];
};

/// What the plans of one device share.
class Workshop {
 public:
  explicit Workshop(const Settings& settings)
      : context(settings), kernels(context, settings.cache), tuner(context, settings.cache) {}

  /// These two last as long as some plan holds them.
  std::shared_ptr<Memory> constant(const std::string& key, const std::function<Memory()>& make);
  std::shared_ptr<Scratch> scratch();

  const Context context;
  Kernels kernels;
  Tuner tuner;

 private:
  std::map<std::string, std::weak_ptr<Memory>> constants_;
  std::weak_ptr<Scratch> scratch_;
};

class Plan final : public Program {
 public:
  explicit Plan(Workshop& workshop) : workshop_(workshop), scratch_(workshop.scratch()) {}

  /// The result lasts as long as the plan.
  Storage* add(Storage storage);
  /// In the graph's order. The storage is `floats` or `longs`.
  void add_input(Storage* storage, const Tensor& tensor);
  void add_output(Storage* storage, const Tensor& tensor);
  /// The kernel gets its grid, and then the arguments.
  void launch(std::string_view kernel, const Work& work, Arguments arguments);
  /// Where `gather` reports an index that is out of range.
  Storage* fault();
  /// After the last of the above: lets tensors share a slot if they are never needed at once.
  void assign_slots();

  void run(const void* const* inputs, void* const* outputs) override;

 private:
  struct Port {
    Storage* storage;
    sampan_dev_dtype dtype;
    size_t count;
  };
  struct Launch {
    const Kernel* kernel;
    Work work;
    Arguments arguments;
    /// Chosen in the first run.
    Range group{};
  };

  cl_mem memory_of(const Storage& storage) const;
  void grow_scratch();
  void start(Launch& launch);

  Workshop& workshop_;
  std::shared_ptr<Scratch> scratch_;
  std::deque<Storage> storages_;
  std::vector<Port> inputs_, outputs_;
  std::vector<Launch> launches_;
  std::vector<int64_t> slot_sizes_[2];
  Storage* fault_ = nullptr;
};

}  // namespace sampan::backend::opencl
