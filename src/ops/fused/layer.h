// The CPU's form of most of a network, which computes maps a few rows at a time so that they stay in the
// cache.
//
//   Core      Made at load: one heavy op, such as a convolution with its packed weights (cores.h).
//   Layer     The op in the graph: a core, and the elementwise steps that follow it.
//   Stage     Made for a plan: a core at particular sizes. It computes a range of rows, which is a Job.
//   Station   Likewise a layer at particular sizes: its stage and its steps (station.h).
//   Band      Consecutive stations that hand each other rows instead of whole maps (band.h).
#pragma once

#include "kernels/panels.h"
#include "ops/fused/code.h"

namespace sampan::fused {

/// A tensor of up to four axes, seen as a batch of maps. With fewer than four, each row is one pixel.
struct Extent {
  int64_t images = 1, height = 1, width = 1, channels = 1;

  /// `shape` as it lines up with a tensor of `rank` axes.
  static Extent of(const Shape& shape, int rank);
  int64_t row() const { return width * channels; }
  int64_t image() const { return height * row(); }
  bool operator==(const Extent&) const = default;
};

struct Rows {
  int64_t begin = 0, end = 0;
  int64_t count() const { return end - begin; }
};

/// The rows of one image that are in memory: all of them, or the latest `held` in a ring.
struct Map {
  uint8_t* data = nullptr;
  int64_t row_bytes = 0;
  int64_t held = 1, origin = 0;

  int64_t slot(int64_t y) const { return y - origin < held ? y - origin : (y - origin) % held; }
  uint8_t* bytes(int64_t y) const { return data + slot(y) * row_bytes; }
  float* row(int64_t y) const { return reinterpret_cast<float*>(bytes(y)); }
  /// How many rows from `y` on follow each other in memory.
  int64_t run(int64_t y) const { return held - slot(y); }
};

/// One band of work. The output's rows follow each other in memory.
struct Job {
  const kernels::Kernels& kernels;
  std::span<const Map> in;
  Rows rows;
  float* out = nullptr;
  /// For a stage that `finishes`: what to add, if anything, and then to apply.
  const Map* addend = nullptr;
  kernels::Activation activation{};
  /// For a stage that `takes_bytes`: the codes of the addend and of the output, where those are bytes.
  const Code *addend_code = nullptr, *code = nullptr;
  float* scratch = nullptr;
  /// For products to work on. Null with a team.
  kernels::Upcoming* upcoming = nullptr;
  /// For a stage that `spreads`: the threads to use. Each has scratch space, `scratch_step` after the last
  /// one's.
  const Context* team = nullptr;
  int64_t scratch_step = 0;

  uint8_t* bytes() const { return reinterpret_cast<uint8_t*>(out); }
  /// For the output from row `y` and from `channel` on. It has no scales or bias yet.
  kernels::DotSink dot_sink(const Extent& to, int64_t y, int64_t channel) const;

  int threads() const { return team ? team->threads() : 1; }
  /// Calls `work(task, scratch)` for each task, on the team if there is one.
  void spread(int64_t tasks, FunctionRef<void(int64_t task, float* scratch)> work) const;
  /// The same for the product of each group of channels. A lone group's panels are shared out instead.
  void spread_products(int64_t groups, int64_t panels,
                       FunctionRef<void(int64_t group, kernels::Share share, float* scratch)> work) const;
};

/// A core, made ready for particular sizes.
class Stage {
 public:
  virtual ~Stage() = default;

  /// The input rows that these output rows read. Neither end moves back as the output rows move on.
  virtual Rows needs(Rows rows) const { return rows; }
  /// The floats of scratch space for a band of so many rows.
  virtual int64_t scratch(int64_t /*rows*/) const { return 0; }
  virtual void compute(const Job& job) const = 0;

  /// The fewest rows that are efficient in one band, and what a band's height should be a multiple of.
  int64_t least_rows = 1, row_multiple = 1;
  int64_t weight_bytes = 0;
  /// Rough multiply-adds, or their like in time, for one output row.
  double row_work = 0;
  /// Whether it applies the job's activation, and whether the addend too.
  bool finishes = false, takes_addend = true;
  /// Whether it can finish with an addend of bytes, and encode its output.
  bool takes_bytes = false;
  /// Whether it can share a band among threads, other than by rows.
  bool spreads = false;
  /// Whether each output pixel comes from the input pixel at the same place alone.
  bool is_local = false;
  /// Whether each output row comes from the input row at the same place alone.
  bool is_row_local = false;
  /// Whether it needs its input in one piece.
  bool reads_whole = false;
};

class Core {
 public:
  virtual ~Core() = default;

  /// The layer's first `inputs` inputs are the core's, and the first `maps` of those are maps.
  virtual int inputs() const { return maps(); }
  virtual int maps() const { return 1; }
  /// Of its output: float32, or uint8 for a core that has no steps after it.
  virtual DType dtype() const { return DType::f32; }
  virtual Shape shape(Inputs in) const = 0;
  /// Null if the output is the input. The output is not empty, but an input may be.
  virtual std::unique_ptr<Stage> stage(Inputs in, const Extent& from, const Extent& to) const = 0;
  /// Whether, row for row, it makes far less data than it reads, or far more.
  enum class Growth : uint8_t { shrinks, neither, grows };
  virtual Growth growth() const { return Growth::neither; }
  /// For each output element.
  virtual double flops() const { return 0; }
  virtual std::string describe() const = 0;
};

/// x = function(x), or function(x, the layer's input `operand`), which is broadcast.
struct Step {
  kernels::Function function = kernels::Function::affine;
  float a = 0, b = 0;
  int operand = -1;
};

/// (the core's inputs..., the steps' operands...)
struct Layer {
  static constexpr const char* name = "layer";
  std::shared_ptr<const Core> core;
  std::vector<Step> steps{};
  /// If given, the output is bytes in this code.
  CodePointer code{};
  /// If given, the first step adds an operand of bytes in this code. Only for cores of integers.
  CodePointer addend_code{};

  DType dtype() const { return code ? DType::u8 : core->dtype(); }
  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
  std::string describe() const;
};

/// Runs a core alone, on dense tensors. `sizes` is its second input, if it has one.
void run_core(std::shared_ptr<const Core> core, const Tensor& in, const Tensor& out, Context& context,
              const Tensor& sizes = {});

}  // namespace sampan::fused
