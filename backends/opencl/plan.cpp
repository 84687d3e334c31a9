#include "opencl/plan.h"

#include <bit>
#include <climits>
#include <utility>

#include "opencl/dtypes.h"

namespace sampan::backend::opencl {
namespace {

/// As in kernels/gather.cl.
struct Fault {
  cl_int is_taken = 0, size = 0;
  cl_long index = 0;
};

int pool_of(const Storage& storage) { return storage.form == Storage::texels ? 0 : 1; }

}  // namespace

Argument::Argument(float value) : words{std::bit_cast<cl_int>(value)} {}

std::shared_ptr<Memory> Workshop::constant(const std::string& key, const std::function<Memory()>& make) {
  std::shared_ptr<Memory> memory = constants_[key].lock();
  if (!memory) constants_[key] = memory = std::make_shared<Memory>(make());
  return memory;
}

std::shared_ptr<Scratch> Workshop::scratch() {
  // Each new plan comes here, so the keys of released plans do not pile up.
  std::erase_if(constants_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Scratch> scratch = scratch_.lock();
  if (!scratch) scratch_ = scratch = std::make_shared<Scratch>();
  return scratch;
}

Storage* Plan::add(Storage storage) {
  if (storage.form == Storage::texels) {
    workshop_.context.check_texels(storage.size);
  } else {
    workshop_.context.check_bytes(storage.size);
  }
  return &storages_.emplace_back(std::move(storage));
}

void Plan::add_input(Storage* storage, const Tensor& tensor) {
  storage->first = storage->last = 0;
  inputs_.push_back({storage, tensor.dtype, static_cast<size_t>(tensor.count())});
}

void Plan::add_output(Storage* storage, const Tensor& tensor) {
  storage->last = INT_MAX;
  outputs_.push_back({storage, tensor.dtype, static_cast<size_t>(tensor.count())});
}

void Plan::launch(std::string_view kernel, const Work& work, Arguments arguments) {
  const int now = static_cast<int>(launches_.size());
  for (const Argument& argument : arguments) {
    if (!argument.storage) continue;
    if (argument.storage->first < 0) argument.storage->first = now;
    argument.storage->last = std::max(argument.storage->last, now);
  }
  arguments.insert(arguments.begin(), Ints(work.grid.begin(), work.grid.end()));
  const Kernel& built = workshop_.kernels.get(kernel);
  // A kernel that needs many registers gets smaller work-groups, but a team's cannot shrink.
  if (work.layout == Work::teams && std::cmp_less(built.group_limit, workshop_.context.usual_group()))
    decline("the driver's work-groups are too small for the kernel " + std::string(kernel));
  launches_.push_back({&built, work, std::move(arguments)});
}

Storage* Plan::fault() {
  if (!fault_)
    fault_ = add(
        {Storage::longs, sizeof(Fault), std::make_shared<Memory>(workshop_.context.buffer(sizeof(Fault)))});
  return fault_;
}

void Plan::assign_slots() {
  std::vector<Storage*> borrowers;
  for (Storage& storage : storages_) {
    if (!storage.own) borrowers.push_back(&storage);
  }
  std::ranges::stable_sort(borrowers, std::greater(), &Storage::size);
  std::vector<std::vector<const Storage*>> tenants[2];
  for (Storage* storage : borrowers) {
    auto& slots = tenants[pool_of(*storage)];
    const auto overlaps = [&](const Storage* other) {
      return other->first <= storage->last && storage->first <= other->last;
    };
    const auto is_free = [&](const auto& slot) { return std::ranges::none_of(slot, overlaps); };
    storage->slot = static_cast<int>(std::ranges::find_if(slots, is_free) - slots.begin());
    if (storage->slot == std::ssize(slots)) {
      slots.emplace_back();
      slot_sizes_[pool_of(*storage)].push_back(storage->size);
    }
    slots[storage->slot].push_back(storage);
  }
}

cl_mem Plan::memory_of(const Storage& storage) const {
  return storage.own ? storage.own->get() : scratch_->slots[pool_of(storage)][storage.slot].memory.get();
}

void Plan::grow_scratch() {
  const Context& context = workshop_.context;
  for (const int pool : {0, 1}) {
    std::vector<Scratch::Slot>& slots = scratch_->slots[pool];
    slots.resize(std::max(slots.size(), slot_sizes_[pool].size()));
    for (size_t i = 0; i < slot_sizes_[pool].size(); ++i) {
      const int64_t size = slot_sizes_[pool][i];
      if (slots[i].size >= size) continue;
      slots[i] = {};
      slots[i] = {size, pool == 0 ? context.texels(size) : context.buffer(size)};
    }
  }
}

void Plan::start(Launch& launch) {
  const Context& context = workshop_.context;
  cl_uint index = 0;
  for (const Argument& argument : launch.arguments) {
    const auto set = [&](size_t size, const void* value) {
      check(context.cl().SetKernelArg(launch.kernel->handle.get(), index++, size, value),
            "take a kernel's argument");
    };
    if (argument.storage) {
      cl_mem memory = memory_of(*argument.storage);
      set(sizeof(cl_mem), static_cast<const void*>(&memory));
    } else {
      set(argument.words.size() * sizeof(cl_int), argument.words.data());
    }
  }
  // A kernel never writes what it reads, so the tuner may repeat it.
  if (launch.group == Range{}) launch.group = workshop_.tuner.group_for(*launch.kernel, launch.work);
  check(enqueue(context, *launch.kernel, launch.work.grid, launch.group), "start a kernel");
}

void Plan::run(const void* const* inputs, void* const* outputs) {
  refuse_fork();
  const Context& context = workshop_.context;
  grow_scratch();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Port& port = inputs_[i];
    const std::vector<std::byte> wide =
        is_narrow(port.dtype) ? widened(port.dtype, inputs[i], port.count) : std::vector<std::byte>();
    context.write(memory_of(*port.storage), wide.empty() ? inputs[i] : wide.data(),
                  port.count * wide_size(port.dtype));
  }
  Fault fault;
  if (fault_) context.write(memory_of(*fault_), &fault, sizeof fault);

  for (size_t i = 0; i < launches_.size(); ++i) {
    start(launches_[i]);
    // The device may begin while the rest is being queued.
    if (i % 16 == 15) check(context.cl().Flush(context.queue()), "start its queue");
  }
  workshop_.tuner.save();

  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Port& port = outputs_[i];
    const size_t bytes = port.count * wide_size(port.dtype);
    std::vector<std::byte> wide(is_narrow(port.dtype) ? bytes : 0);
    context.read(memory_of(*port.storage), wide.empty() ? outputs[i] : wide.data(), bytes);
    if (!wide.empty()) narrow(port.dtype, wide, outputs[i]);
  }
  if (fault_) context.read(memory_of(*fault_), &fault, sizeof fault);
  if (!fault.is_taken) return;
  throw Failure(SAMPAN_DEV_BAD_INPUT, "index " + std::to_string(fault.index) +
                                          " is out of range for an axis of size " +
                                          std::to_string(fault.size));
}

}  // namespace sampan::backend::opencl
