#include "onednn/schedule.h"

#if defined(_OPENMP) && DNNL_CPU_RUNTIME == DNNL_RUNTIME_OMP
#include <omp.h>
#define SAMPAN_SETS_THREADS
#endif

namespace sampan::onednn {

#ifdef SAMPAN_SETS_THREADS
OnThreads::OnThreads(int threads) : before_(omp_get_max_threads()) { omp_set_num_threads(threads); }
OnThreads::~OnThreads() { omp_set_num_threads(before_); }
#else
OnThreads::OnThreads(int /*threads*/) {}
OnThreads::~OnThreads() = default;
#endif

Schedule::Schedule(Shared& shared) : shared_(shared), arenas_(shared.arenas.lock()) {
  if (!arenas_) shared.arenas = arenas_ = std::make_shared<Arenas>();
}

Value Schedule::add_buffer(const Buffer& buffer, const Layout& layout) {
  buffers_.push_back(buffer);
  return {static_cast<int>(buffers_.size()) - 1, layout};
}

Value Schedule::input(int index, const Layout& layout) {
  return add_buffer({Buffer::input, static_cast<size_t>(index)}, layout);
}

Value Schedule::constant(const void* data, const Layout& layout, uint64_t weight_id) {
  return add_buffer({.kind = Buffer::constant, .data = data, .weight_id = weight_id}, layout);
}

Value Schedule::table(std::vector<float> values, const Layout& layout) {
  const auto kept = std::make_shared<std::vector<float>>(std::move(values));
  owned_.push_back(kept);
  return constant(kept->data(), layout);
}

Value Schedule::temporary(const Layout& layout) {
  return add_buffer({.kind = Buffer::temporary, .bytes = layout.get_size()}, layout);
}

Value Schedule::packed(const Value& value, const Layout& layout) {
  const Buffer source = buffers_[value.buffer];
  const uint64_t id = value.offset == 0 ? source.weight_id : 0;
  std::shared_ptr<dnnl::memory> memory;
  for (auto [entry, end] = shared_.weights.equal_range(id); entry != end && !memory; ++entry) {
    if (entry->second.from == value.layout && entry->second.to == layout)
      memory = entry->second.memory.lock();
  }
  if (!memory) {
    memory = std::make_shared<dnnl::memory>(layout, shared_.engine);
    dnnl::memory from(value.layout, shared_.engine,
                      static_cast<char*>(const_cast<void*>(source.data)) + value.offset);
    dnnl::stream stream(shared_.engine);
    dnnl::reorder(from, *memory).execute(stream, from, *memory);
    stream.wait();
    if (id != 0) shared_.weights.emplace(id, Shared::Packed{value.layout, layout, memory});
  }
  owned_.push_back(memory);
  return constant(memory->get_data_handle(), layout);
}

void Schedule::add_reorder(const Value& from, const Value& to) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  add(dnnl::reorder::primitive_desc(shared_.engine, from.layout, shared_.engine, to.layout, attributes),
      {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

Value Schedule::reordered(Value value, const Layout& layout) {
  if (value.layout == layout) return {value.buffer, layout, value.offset};
  if (is_constant(value)) return packed(value, layout);
  Value copy = temporary(layout);
  add_reorder(value, copy);
  return copy;
}

void Schedule::add(const dnnl::primitive_desc_base& description, Arguments arguments) {
  if (const Layout scratch = description.scratchpad_desc(); scratch.get_size() > 0)
    arguments.emplace_back(DNNL_ARG_SCRATCHPAD, temporary(scratch));
  for (const auto& [name, value] : arguments) {
    Buffer& buffer = buffers_[value.buffer];
    buffer.last = static_cast<int>(steps_.size());
    if (buffer.first < 0) buffer.first = buffer.last;
  }
  steps_.push_back({dnnl::primitive(description.get()), std::move(arguments)});
}

void Schedule::set_output(int index, const Value& value, const Layout& plain) {
  const Buffer output{Buffer::output, static_cast<size_t>(index)};
  Buffer& own = buffers_[value.buffer];
  // What is made in the right layout anyway is made in the caller's memory.
  if (own.kind == Buffer::temporary && !value.is_view && value.layout == plain &&
      own.bytes == plain.get_size()) {
    own = output;
  } else {
    add_reorder(value, add_buffer(output, plain));
  }
}

// The largest first, each at the lowest offset that is free for all its steps.
void Schedule::finish() {
  std::erase_if(shared_.weights, [](const auto& entry) { return entry.second.memory.expired(); });
  std::vector<Buffer*> waiting, placed;
  for (Buffer& buffer : buffers_) {
    if (buffer.kind == Buffer::temporary && buffer.first >= 0) waiting.push_back(&buffer);
  }
  std::ranges::stable_sort(waiting, std::greater(), &Buffer::bytes);
  for (Buffer* buffer : waiting) {
    constexpr size_t alignment = 64;
    for (const Buffer* other : placed) {
      if (other->last < buffer->first || other->first > buffer->last) continue;
      if (buffer->place + buffer->bytes <= other->place) break;
      buffer->place =
          std::max(buffer->place, (other->place + other->bytes + alignment - 1) / alignment * alignment);
    }
    placed.insert(std::ranges::upper_bound(placed, buffer->place, {}, &Buffer::place), buffer);
    arena_bytes_ = std::max(arena_bytes_, buffer->place + buffer->bytes);
  }
}

void Schedule::run(const void* const* inputs, void* const* outputs) {
  const OnThreads threads(shared_.threads);
  const auto work = [&](dnnl::memory& arena) {
    if (!arena || arena.get_desc().get_size() < arena_bytes_) {
      arena = {};
      // One byte more, since oneDNN allocates nothing for a size of 0.
      arena = {Layout({static_cast<int64_t>(arena_bytes_) + 1}, dnnl::memory::data_type::u8, Ints{1}),
               shared_.engine};
    }
    char* const start = static_cast<char*>(arena.get_data_handle());
    const auto address = [&](const Value& value) {
      const Buffer& buffer = buffers_[value.buffer];
      const void* base = buffer.kind == Buffer::temporary ? start + buffer.place
                         : buffer.kind == Buffer::input   ? inputs[buffer.place]
                         : buffer.kind == Buffer::output  ? outputs[buffer.place]
                                                          : buffer.data;
      return static_cast<char*>(const_cast<void*>(base)) + value.offset;
    };
    dnnl::stream stream(shared_.engine);
    for (const Step& step : steps_) {
      std::unordered_map<int, dnnl::memory> arguments;
      for (const auto& [name, value] : step.arguments)
        arguments.try_emplace(name, value.layout, shared_.engine, address(value));
      step.primitive.execute(stream, arguments);
    }
    stream.wait();
  };
  arenas_->use([] { return dnnl::memory(); }, work);
}

}  // namespace sampan::onednn
