#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include "common/plugin.h"
#include "common/spares.h"

namespace sampan::onednn {

using backend::Ints;
using Layout = dnnl::memory::desc;
using Arenas = backend::Spares<dnnl::memory>;

/// What the programs of one device share.
struct Shared {
  /// A weight in the layout that a primitive wants. It lives for as long as a program uses it.
  struct Packed {
    Layout from, to;
    std::weak_ptr<dnnl::memory> memory;
  };

  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  int threads = 1;
  dnnl::fpmath_mode arithmetic = dnnl::fpmath_mode::strict;
  /// The size of the channel blocks that maps must have, or 0 to leave their layout to oneDNN.
  int block = 0;
  std::multimap<uint64_t, Packed> weights;
  /// The memory that runs work in. It too lives for as long as a program does.
  std::weak_ptr<Arenas> arenas;
};

/// While it lives, the calling thread's primitives are made for, and run on, the device's number of threads.
class OnThreads {
 public:
  explicit OnThreads(int threads);
  ~OnThreads();

 private:
  int before_ = 0;
};

/// Elements in one of a schedule's buffers.
struct Value {
  int buffer = -1;
  Layout layout{};
  size_t offset = 0;
  /// The layout is that of a transpose or a slice, which only some primitives read well.
  bool is_view = false;
};

/// Primitives in order, and the memory that they work in.
class Schedule final : public backend::Program {
 public:
  using Arguments = std::vector<std::pair<int, Value>>;

  explicit Schedule(Shared& shared);

  Value input(int index, const Layout& layout);
  Value constant(const void* data, const Layout& layout, uint64_t weight_id = 0);
  /// A constant that the schedule holds.
  Value table(std::vector<float> values, const Layout& layout);
  Value temporary(const Layout& layout);
  /// `value` in another layout: itself, a packed copy of a constant, or the result of a new step.
  Value reordered(Value value, const Layout& layout);
  bool is_constant(const Value& value) const { return buffers_[value.buffer].kind == Buffer::constant; }

  /// The primitive must have been described with a scratchpad of the user's.
  void add(const dnnl::primitive_desc_base& description, Arguments arguments);
  void set_output(int index, const Value& value, const Layout& plain);
  /// Gives the temporaries their places. No step may be added afterwards.
  void finish();

  void run(const void* const* inputs, void* const* outputs) override;

 private:
  struct Buffer {
    enum Kind : uint8_t { temporary, input, output, constant };
    Kind kind;
    /// For a temporary, its offset in the arena; for an input or an output, its index.
    size_t place = 0, bytes = 0;
    const void* data = nullptr;
    uint64_t weight_id = 0;
    /// The first and the last step that use it.
    int first = -1, last = -1;
  };
  struct Step {
    dnnl::primitive primitive;
    Arguments arguments;
  };

  Value add_buffer(const Buffer& buffer, const Layout& layout);
  void add_reorder(const Value& from, const Value& to);
  Value packed(const Value& value, const Layout& layout);

  Shared& shared_;
  std::shared_ptr<Arenas> arenas_;
  std::vector<Buffer> buffers_;
  std::vector<Step> steps_;
  std::vector<std::shared_ptr<const void>> owned_;
  size_t arena_bytes_ = 0;
};

}  // namespace sampan::onednn
