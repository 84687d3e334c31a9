#include "ops/fused/winograd.h"

#include <algorithm>

#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

using kernels::Weights;

/// Of a transformed tile.
constexpr int elements = 6 * 6;

/// How the tiles lie along one axis.
struct Tiling {
  Tiling(const Stepping& axis, int64_t taps, int64_t inputs, int64_t outputs)
      : stepping(axis.resolved(inputs, taps)),
        taps(taps),
        blocks(ceil_div(taps, 3)),
        tiles(ceil_div(outputs, 4 * lattices())) {}

  int64_t lattices() const { return stepping.dilation; }
  /// The input under the first tap of `block`, for an output.
  int64_t source(int64_t output, int64_t block) const {
    return output - stepping.before + 3 * block * lattices();
  }

  Stepping stepping;
  /// The tiles are those of one lattice.
  int64_t taps, blocks, tiles;
};

/// A batch of tiles is transformed, multiplied and transformed back. With one block and one thread, each
/// element's product overwrites the input of the element before, so one buffer of 37 slots serves both sides.
class WinogradStage final : public Stage {
 public:
  WinogradStage(const std::vector<Weights>& weights, const float* bias, const Extent& from, const Extent& to,
                const Tiling& down, const Tiling& across)
      : weights_(weights),
        bias_(bias),
        from_(from),
        to_(to),
        down_(down),
        across_(across),
        in_step_(round_up(from.channels, 16)),
        out_step_(round_up(to.channels, 16)) {
    weight_bytes = std::ssize(weights) * weights[0].bytes();
    // Weights that do not stay in the cache are worth a larger batch.
    const bool is_heavy = weight_bytes > kernels::second_level_bytes;
    const int64_t room = is_heavy ? 520e3 : 300e3;
    batch_ = std::clamp<int64_t>(room / (4 * (elements + 1) * std::max(in_step_, out_step_)), 16, 48);
    if (blocks() > 1) batch_ = 48;
    row_multiple = 4 * down.lattices();
    const int64_t strip = tiles_in(row_multiple);
    least_rows = row_multiple * std::max<int64_t>(is_heavy ? ceil_div(4 * batch_, strip) : batch_ / strip, 1);
    row_work = 3.0 * static_cast<double>(to.row() * from.channels * blocks());
    finishes = true;
    spreads = tiles_in(to.height) < 2 * batch_;
  }

  Rows needs(Rows rows) const override { return rows_under(rows, down_.stepping, down_.taps, from_.height); }

  int64_t scratch(int64_t) const override {
    return product_scratch() + (elements + 1) * slot(batch_) * (spreads || blocks() > 1 ? 2 : 1);
  }

  void compute(const Job& job) const override {
    const int64_t tiles = tiles_in(job.rows.count()), batches = ceil_div(tiles, batch_);
    for (int64_t i = 0; i < batches; ++i) compute_batch(job, tiles * i / batches, tiles * (i + 1) / batches);
  }

 private:
  /// Neighbouring tiles of one lattice.
  struct Run {
    /// The first output of the lattice in these rows, and how many of its columns lie before the run.
    int64_t y, x, skipped;
    /// Its place in the batch.
    int64_t index, count;
  };

  int64_t blocks() const { return down_.blocks * across_.blocks; }
  int64_t tiles_in(int64_t rows) const {
    return ceil_div(rows, row_multiple) * down_.lattices() * across_.lattices() * across_.tiles;
  }
  int64_t product_scratch() const { return round_up(weights_[0].scratch(batch_), 16); }
  /// An odd number of cache lines, so that a tile's elements fall in different sets.
  int64_t slot(int64_t tiles) const { return tiles * std::max(in_step_, out_step_) | 16; }

  /// Calls `f` for each run of the tiles from `first` to `end`, in shares for the threads.
  void for_runs(const Job& job, int64_t first, int64_t end, FunctionRef<void(const Run&)> f) const {
    job.spread(job.threads(), [&](int64_t task, float*) {
      const kernels::Share share{static_cast<int>(task), job.threads()};
      const int64_t stop = first + share.end(end - first);
      for (int64_t t = first + share.begin(end - first), count = 0; t < stop; t += count) {
        count = std::min(stop - t, across_.tiles - t % across_.tiles);
        const int64_t line = t / across_.tiles, row = line / across_.lattices();
        f({.y = job.rows.begin + row / down_.lattices() * row_multiple + row % down_.lattices(),
           .x = line % across_.lattices(),
           .skipped = t % across_.tiles * 4,
           .index = t - first,
           .count = count});
      }
    });
  }

  void transform_inputs(const Job& job, const Run& run, int64_t block, float* out, int64_t step) const {
    const int64_t apart = across_.lattices(), left = across_.source(run.x, block % across_.blocks);
    const int64_t lattice = (left % apart + apart) % apart;
    kernels::WinogradRow row{.width = ceil_div(from_.width - lattice, apart),
                             .pixel_step = apart * from_.channels,
                             .channels = from_.channels,
                             .first_x = run.skipped + (left - lattice) / apart,
                             .tiles = run.count,
                             .transformed = out + run.index * in_step_,
                             .element_step = step,
                             .tile_step = in_step_};
    const Rows needed = needs(job.rows);
    for (int i = 0; i < 6 && row.width > 0; ++i) {
      const int64_t y = down_.source(run.y, block / across_.blocks) + i * down_.lattices();
      if (y >= needed.begin && y < needed.end) row.rows[i] = job.in[0].row(y) + lattice * from_.channels;
    }
    job.kernels.winograd_input(row);
  }

  void transform_outputs(const Job& job, const Run& run, float* products, int64_t step) const {
    kernels::WinogradRow row{.width = ceil_div(to_.width - run.x, across_.lattices()),
                             .pixel_step = across_.lattices() * to_.channels,
                             .channels = to_.channels,
                             .first_x = run.skipped,
                             .tiles = run.count,
                             .transformed = products + run.index * out_step_,
                             .element_step = step,
                             .tile_step = out_step_,
                             .bias = bias_,
                             .activation = job.activation};
    for (int64_t i = 0, y = run.y; i < 4 && y < job.rows.end && row.width > 0; ++i, y += down_.lattices()) {
      row.rows[i] = job.out + (y - job.rows.begin) * to_.row() + run.x * to_.channels;
      if (job.addend) row.addends[i] = job.addend->row(y) + run.x * to_.channels;
    }
    job.kernels.winograd_output(row);
  }

  void compute_batch(const Job& job, int64_t first, int64_t end) const {
    const int64_t step = slot(end - first);
    float* const products = job.scratch + product_scratch();
    float* const inputs = products + (job.team || blocks() > 1 ? elements : 1) * step;
    for (int64_t block = 0; block < blocks(); ++block) {
      for_runs(job, first, end, [&](const Run& run) { transform_inputs(job, run, block, inputs, step); });
      job.spread(elements, [&](int64_t e, float* scratch) {
        float* const sums = products + e * step;
        const kernels::Sink sink{
            .c = sums, .c_step = out_step_, .addend = block > 0 ? sums : nullptr, .addend_step = out_step_};
        weights_[block * elements + e].multiply({inputs + e * step, end - first, in_step_}, sink, scratch,
                                                job.upcoming);
      });
    }
    for_runs(job, first, end, [&](const Run& run) { transform_outputs(job, run, products, step); });
  }

  const std::vector<Weights>& weights_;
  const float* bias_;
  Extent from_, to_;
  Tiling down_, across_;
  int64_t in_step_, out_step_, batch_;
};

}  // namespace

bool Winograd::suits(const Conv& conv, const Shape& filter) {
  return conv.groups == 1 && filter[2] >= 3 && filter[3] >= 3 && conv.window[0].stride == 1 &&
         conv.window[1].stride == 1;
}

Winograd::Winograd(const kernels::Packer& packer, const Weights& direct, const Shape& filter)
    : filter_(filter),
      direct_(direct),
      kernels_(packer.kernels()),
      memory_(packer.memory()),
      may_cross_(packer.may_cross()) {}

std::vector<Weights> Winograd::transform() const {
  const int64_t columns = filter_[0], channels = filter_[1], height = filter_[2], width = filter_[3];
  const int64_t count = channels * columns, matrices = ceil_div(height, 3) * ceil_div(width, 3) * elements;
  require<MemoryError>(memory_->can_spare(sizeof(float) * matrices * count), "there is no memory to spare");
  // All the taps, then a matrix of zeros for those that a block lacks, then one transformed element.
  const Tensor room = memory_->tensor(DType::f32, {height * width + 2, count});
  float* const taps = room.data<float>();
  float *const zeros = taps + height * width * count, *const element = zeros + count;
  direct_.unpack(taps);
  std::fill_n(zeros, count, 0.F);
  kernels::Packer packer(kernels_, memory_, may_cross_);
  packer.expect(matrices * (channels + 8) * (round_up(columns, 16) + 2));
  std::vector<Weights> all;
  for (int64_t top = 0; top < height; top += 3) {
    for (int64_t left = 0; left < width; left += 3) {
      const float* block[9];
      for (int t = 0; t < 9; ++t) {
        const int64_t y = top + t / 3, x = left + t % 3;
        block[t] = y < height && x < width ? taps + (y * width + x) * count : zeros;
      }
      for (int e = 0; e < elements; ++e) {
        kernels_.winograd_filter(block, count, e, element);
        all.emplace_back(packer, Weights::Source{.data = element,
                                                 .channels = channels,
                                                 .columns = columns,
                                                 .channel_step = columns,
                                                 .column_step = 1,
                                                 .run = channels});
      }
    }
  }
  return all;
}

std::unique_ptr<Stage> Winograd::stage(const Window& window, const Extent& from, const Extent& to) const {
  const Tiling down(window[0], filter_[2], from.height, to.height);
  const Tiling across(window[1], filter_[3], from.width, to.width);
  const auto times = [](int64_t a, int64_t b) { return static_cast<double>(a) * static_cast<double>(b); };
  const double pairs = times(from.channels, to.channels), blocks = times(down.blocks, across.blocks);
  const double tiles = times(down.tiles, down.lattices()) * times(across.tiles, across.lattices());
  const auto whole_vectors = [&](int64_t channels) { return times(round_up(channels, kernels_.lanes), 1); };
  // In multiply-adds, or their like in time: a transform takes about 250 for each channel of a tile. With
  // fewer than 16 tiles, the weights would take longer to fetch than to use.
  const double cost = tiles * (blocks * elements * pairs +
                               250 * (blocks * whole_vectors(from.channels) + whole_vectors(to.channels)));
  const double direct_cost = times(down.taps, across.taps) * pairs * times(to.height, to.width);
  if (tiles < 16 || cost > 0.75 * direct_cost) return nullptr;
  try {
    // Once made they never change, so the stage reads them without the lock.
    const auto weights = transformed_.lock();
    if (weights->empty()) *weights = transform();
    return std::make_unique<WinogradStage>(*weights, direct_.bias(), from, to, down, across);
  } catch (const MemoryError&) {
    return nullptr;
  }
}

}  // namespace sampan::fused
