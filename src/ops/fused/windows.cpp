// Cores that slide a window over each channel by itself: depthwise convolution and pooling.
#include <algorithm>
#include <cstring>

#include "ops/fused/cores.h"

namespace sampan::fused {
namespace {

class SlidingStage : public Stage {
 public:
  Rows needs(Rows rows) const override { return rows_under(rows, down_, taps_y_, from_.height); }
  /// A row's address takes the room of two floats.
  int64_t scratch(int64_t) const override {
    return 2 * std::max<int64_t>(taps_y_, kernels::Depthwise::max_rows);
  }

  void compute(const Job& job) const override {
    // Neighbouring output rows share entries of the table, if no dilation or stride leaves gaps.
    const int64_t row_step = down_.dilation == 1 && down_.stride <= taps_y_ ? down_.stride : taps_y_;
    const int64_t most = std::max<int64_t>((kernels::Depthwise::max_rows - taps_y_) / row_step, 0) + 1;
    const auto** table = reinterpret_cast<const float**>(job.scratch);
    for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
      count = std::min(most, job.rows.end - y);
      for (int64_t r = 0; r < count; ++r) {
        for (int64_t i = r == 0 ? 0 : taps_y_ - row_step; i < taps_y_; ++i) {
          const int64_t source = (y + r) * down_.stride - down_.before + i * down_.dilation;
          const bool is_real = source >= 0 && source < from_.height && from_.width > 0;
          table[r * row_step + i] = is_real ? job.in[0].row(source) : nullptr;
        }
      }
      slide(job, y,
            {table, from_.width, from_.channels, static_cast<int>(taps_y_), static_cast<int>(taps_x_),
             across_.stride, across_.dilation, across_.before, row_step,
             job.out + (y - job.rows.begin) * to_.row(), count, to_.width});
    }
  }

 protected:
  SlidingStage(const Window& window, int64_t taps_y, int64_t taps_x, const Extent& from, const Extent& to)
      : from_(from),
        to_(to),
        down_(window[0].resolved(from.height, taps_y)),
        across_(window[1].resolved(from.width, taps_x)),
        taps_y_(taps_y),
        taps_x_(taps_x) {
    row_work = 1.5 * static_cast<double>(to.row()) * static_cast<double>(taps_y * taps_x);
  }

  virtual void slide(const Job& job, int64_t y, const kernels::Window& window) const = 0;

  Extent from_, to_;
  Stepping down_, across_;
  int64_t taps_y_, taps_x_;
};

class Depthwise final : public Core {
 public:
  Depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter)
      : conv_(conv), filter_{DType::f32, filter.taps.shape()}, zeros_(conv.groups) {
    const kernels::Kernels& kernels = packer.kernels();
    const Tensor taps = is_row_major(filter.taps) ? filter.taps : filter.taps.clone();
    const int64_t channels = conv.groups, lanes = kernels.lanes, cells = filter_.shape.count(2, 4);
    const int64_t floats = round_up(channels, lanes) * (1 + cells), count = std::min(lanes, channels);
    packed_ = packer.take(floats);
    std::fill_n(packed_.get(), floats, 0.F);
    for (int64_t next = 0; next < channels; next += lanes) {
      const int64_t c = std::min(next, channels - count);
      float* const to = packed_.get() + next * (1 + cells);
      if (!filter.bias.empty()) std::copy_n(&filter.bias[c], count, to);
      kernels.transpose(taps.strided({}, {}, c * cells).raw(), cells, count, cells,
                        filter.scales.empty() ? nullptr : &filter.scales[c], to + lanes, lanes);
    }
  }

  Shape shape(Inputs in) const override {
    const Type* types[] = {&in[0], &filter_};
    return conv_.infer(Inputs(types))[0].shape;
  }

  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<Ready>(*this, from, to);
  }

  double flops() const override { return 2.0 * static_cast<double>(filter_.shape.count(2, 4)); }
  std::string describe() const override {
    return text("depthwise {}x{}/{} {}", filter_.shape[2], filter_.shape[3], conv_.window[0].stride,
                conv_.groups);
  }

 private:
  class Ready final : public SlidingStage {
   public:
    Ready(const Depthwise& core, const Extent& from, const Extent& to)
        : SlidingStage(core.conv_.window, core.filter_.shape[2], core.filter_.shape[3], from, to),
          core_(core) {
      weight_bytes = 4 * core.filter_.shape.count();
      least_rows = 4;
      finishes = true;
      takes_addend = false;
    }

    void slide(const Job& job, int64_t, const kernels::Window& window) const override {
      job.kernels.depthwise({window, core_.packed_.get(), core_.zeros_.data(), job.activation});
    }

   private:
    const Depthwise& core_;
  };

  Conv conv_;
  Type filter_;
  std::shared_ptr<float> packed_;
  std::vector<float> zeros_;
};

class PoolStage final : public SlidingStage {
 public:
  PoolStage(const Pool& pool, const Extent& from, const Extent& to)
      : SlidingStage(pool.window, pool.taps[0], pool.taps[1], from, to) {
    if (pool.kind == Pool::max) return;
    // As in Pool::run, where a window beyond the map has no cells, or fewer than none.
    const auto factors = [&](const Stepping& axis, int64_t taps, int64_t size, int64_t outputs) {
      std::vector<float> all(outputs);
      for (int64_t i = 0; i < outputs; ++i) {
        const int64_t start = i * axis.stride - axis.before;
        const int64_t cells = pool.kind == Pool::average
                                  ? std::min(start + taps, size) - std::max<int64_t>(start, 0)
                                  : std::min(taps, size + axis.before - start);
        all[i] = cells == 0 ? std::numeric_limits<float>::infinity() : 1 / static_cast<float>(cells);
      }
      return all;
    };
    row_factors_ = factors(down_, taps_y_, from.height, to.height);
    column_factors_ = factors(across_, taps_x_, from.width, to.width);
  }

  void slide(const Job& job, int64_t y, const kernels::Window& window) const override {
    job.kernels.pool(window, row_factors_.empty() ? nullptr : &row_factors_[y], column_factors_.data());
  }

 private:
  std::vector<float> row_factors_, column_factors_;
};

class Pooling final : public Core {
 public:
  explicit Pooling(Pool pool) : pool_(std::move(pool)) {}

  Shape shape(Inputs in) const override { return pool_.infer(in)[0].shape; }
  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<PoolStage>(pool_, from, to);
  }
  std::string describe() const override {
    return text("{} pool {}x{}/{}", pool_.kind == Pool::max ? "max" : "average", pool_.taps[0], pool_.taps[1],
                pool_.window[0].stride);
  }

 private:
  Pool pool_;
};

}  // namespace

CorePointer depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter) {
  return std::make_shared<Depthwise>(packer, conv, filter);
}

CorePointer pooling(const Pool& pool) { return std::make_shared<Pooling>(pool); }

}  // namespace sampan::fused
