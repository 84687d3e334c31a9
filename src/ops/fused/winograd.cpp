#include "ops/fused/winograd.h"

#include <algorithm>

#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

using kernels::Weights;

/// Of a transformed tile.
constexpr int elements = 6 * 6;

/// A batch of tiles is transformed, multiplied and transformed back. Each element's product overwrites the
/// input of the element before, so one buffer of 37 slots serves both sides.
class WinogradStage final : public Stage {
 public:
  WinogradStage(const std::vector<Weights>& weights, const float* bias, const Extent& from, const Extent& to,
                int64_t top, int64_t left)
      : weights_(weights),
        bias_(bias),
        from_(from),
        to_(to),
        top_(top),
        left_(left),
        in_step_(round_up(from.channels, 16)),
        out_step_(round_up(to.channels, 16)),
        across_(ceil_div(to.width, 4)) {
    weight_bytes = elements * weights[0].bytes();
    // Weights that do not stay in the cache are worth a larger batch.
    const bool is_heavy = weight_bytes > kernels::second_level_bytes;
    const int64_t room = is_heavy ? 520e3 : 300e3;
    batch_ = std::clamp<int64_t>(room / (4 * (elements + 1) * std::max(in_step_, out_step_)), 16, 48);
    row_multiple = 4;
    least_rows = 4 * std::max<int64_t>(batch_ / across_, 1);
    if (is_heavy) least_rows = std::max(least_rows, 4 * ceil_div(4 * batch_, across_));
    row_work = 3.0 * static_cast<double>(to.row() * from.channels);
    finishes = true;
    spreads = across_ * ceil_div(to.height, 4) < 2 * batch_;
  }

  Rows needs(Rows rows) const override { return rows_under(rows, {.before = top_}, 3, from_.height); }

  int64_t scratch(int64_t) const override {
    return product_scratch() + (elements + 1) * slot(batch_) * (spreads ? 2 : 1);
  }

  void compute(const Job& job) const override {
    const int64_t tiles = across_ * ceil_div(job.rows.count(), 4), batches = ceil_div(tiles, batch_);
    for (int64_t i = 0; i < batches; ++i) compute_batch(job, tiles * i / batches, tiles * (i + 1) / batches);
  }

 private:
  int64_t product_scratch() const { return round_up(weights_[0].scratch(batch_), 16); }
  /// An odd number of cache lines, so that a tile's elements fall in different sets.
  int64_t slot(int64_t tiles) const { return tiles * std::max(in_step_, out_step_) | 16; }

  /// Calls `f` for each row of the tiles from `first` to `end`, in shares for the threads.
  void for_rows(const Job& job, int64_t first, int64_t end,
                FunctionRef<void(int64_t y, int64_t x, int64_t index, int64_t count)> f) const {
    const int64_t shares = job.threads();
    job.spread(shares, [&](int64_t share, float*) {
      const int64_t stop = first + (end - first) * (share + 1) / shares;
      for (int64_t t = first + (end - first) * share / shares, count = 0; t < stop; t += count) {
        count = std::min(stop - t, across_ - t % across_);
        f(job.rows.begin + t / across_ * 4, t % across_ * 4, t - first, count);
      }
    });
  }

  void compute_batch(const Job& job, int64_t first, int64_t end) const {
    const int64_t step = slot(end - first);
    float* const products = job.scratch + product_scratch();
    // Threads take elements in any order, so they cannot share slots.
    float* const inputs = products + (job.team ? elements : 1) * step;
    const Rows needed = needs(job.rows);
    for_rows(job, first, end, [&](int64_t y, int64_t x, int64_t index, int64_t count) {
      kernels::WinogradRow row{.width = from_.width,
                               .pixel_step = from_.channels,
                               .channels = from_.channels,
                               .first_x = x - left_,
                               .tiles = count,
                               .transformed = inputs + index * in_step_,
                               .element_step = step,
                               .tile_step = in_step_};
      for (int i = 0; i < 6; ++i) {
        const int64_t source = y - top_ + i;
        if (source >= needed.begin && source < needed.end) row.rows[i] = job.in[0].row(source);
      }
      job.kernels.winograd_input(row);
    });
    job.spread(elements, [&](int64_t e, float* scratch) {
      weights_[e].multiply({inputs + e * step, end - first, in_step_}, {products + e * step, out_step_},
                           scratch, job.upcoming);
    });
    for_rows(job, first, end, [&](int64_t y, int64_t x, int64_t index, int64_t count) {
      kernels::WinogradRow row{.width = to_.width,
                               .pixel_step = to_.channels,
                               .channels = to_.channels,
                               .first_x = x,
                               .tiles = count,
                               .transformed = products + index * out_step_,
                               .element_step = step,
                               .tile_step = out_step_,
                               .bias = bias_,
                               .activation = job.activation};
      for (int i = 0; i < 4 && y + i < job.rows.end; ++i) {
        row.rows[i] = job.out + (y + i - job.rows.begin) * to_.row();
        if (job.addend) row.addends[i] = job.addend->row(y + i);
      }
      job.kernels.winograd_output(row);
    });
  }

  const std::vector<Weights>& weights_;
  const float* bias_;
  Extent from_, to_;
  int64_t top_, left_, in_step_, out_step_, across_, batch_;
};

}  // namespace

bool Winograd::suits(const Conv& conv, const Shape& filter) {
  return conv.groups == 1 && filter[2] == 3 && filter[3] == 3 && has_unit_steps(conv.window);
}

Winograd::Winograd(const kernels::Packer& packer, const Weights& direct)
    : direct_(direct), kernels_(packer.kernels()), memory_(packer.memory()), may_cross_(packer.may_cross()) {}

const std::vector<Weights>& Winograd::transformed() const {
  const auto kept = transformed_.lock();
  if (!kept->empty()) return *kept;
  const int64_t channels = direct_.terms() / 9, columns = direct_.columns(), count = channels * columns;
  require<MemoryError>(memory_->can_spare(sizeof(float) * elements * count), "there is no memory to spare");
  const Tensor room = memory_->tensor(DType::f32, {9 + 1, count});
  float* const taps = room.data<float>();
  float* const element = taps + 9 * count;
  direct_.unpack(taps);
  kernels::Packer packer(kernels_, memory_, may_cross_);
  packer.expect(elements * (channels + 8) * (round_up(columns, 16) + 2));
  std::vector<Weights> all;
  for (int e = 0; e < elements; ++e) {
    kernels_.winograd_filter(taps, count, e, element);
    all.emplace_back(packer, Weights::Source{.data = element,
                                             .channels = channels,
                                             .columns = columns,
                                             .channel_step = columns,
                                             .column_step = 1,
                                             .run = channels});
  }
  *kept = std::move(all);
  return *kept;
}

std::unique_ptr<Stage> Winograd::stage(const Extent& from, const Extent& to, int64_t top,
                                       int64_t left) const {
  // In multiply-adds, or their like in time: a transform takes about 250 for each channel of a tile, and a
  // weight that comes from beyond the cache 14.
  const auto pairs = static_cast<double>(from.channels * to.channels);
  const auto tiles = static_cast<double>(ceil_div(to.height, 4) * ceil_div(to.width, 4));
  const auto channels =
      static_cast<double>(round_up(from.channels, kernels_.lanes) + round_up(to.channels, kernels_.lanes));
  const double cost = elements * pairs * std::max(tiles, 14.0) + 250 * tiles * channels;
  if (tiles < 16 || cost > 0.75 * 9 * pairs * static_cast<double>(to.height * to.width)) return nullptr;
  try {
    return std::make_unique<WinogradStage>(transformed(), direct_.bias(), from, to, top, left);
  } catch (const MemoryError&) {
    return nullptr;
  }
}

}  // namespace sampan::fused
