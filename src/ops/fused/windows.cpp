// Cores that slide a window over each channel by itself: depthwise convolution and pooling.
#include <algorithm>
#include <cstring>

#include "ops/fused/cores.h"
#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

class FloatWindows : public SlidingStage {
 public:
  using SlidingStage::SlidingStage;

  int64_t scratch(int64_t) const override { return table_floats(); }

  void compute(const Job& job) const override {
    slide<float>(job, nullptr, [&](int64_t y, kernels::Window window) {
      window.out = job.out + (y - job.rows.begin) * to_.row();
      compute_rows(job, y, window);
    });
  }

 private:
  virtual void compute_rows(const Job& job, int64_t y, const kernels::Window& window) const = 0;
};

class Depthwise final : public Core {
 public:
  Depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter)
      : conv_(conv), filter_(filter.taps.shape()), zeros_(conv.groups) {
    const kernels::Kernels& kernels = packer.kernels();
    const Tensor taps = is_row_major(filter.taps) ? filter.taps : filter.taps.clone();
    const int64_t channels = conv.groups, lanes = kernels.lanes, cells = filter_.count(2, 4);
    const int64_t floats = round_up(channels, lanes) * (1 + cells), count = std::min(lanes, channels);
    packed_ = packer.take(floats);
    std::fill_n(packed_.get(), floats, 0.F);
    for (int64_t next = 0; next < channels; next += lanes) {
      const int64_t c = std::min(next, channels - count);
      float* const to = packed_.get() + next * (1 + cells);
      if (!filter.bias.empty()) std::copy_n(&filter.bias[c], count, to);
      kernels.transpose(taps.strided({}, {}, c * cells).raw(), cells, count, cells, part_of(filter.scales, c),
                        to + lanes, lanes);
    }
  }

  Shape shape(Inputs in) const override { return shape_of_product(conv_, in[0], filter_); }

  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<Ready>(*this, from, to);
  }

  double flops() const override { return 2.0 * static_cast<double>(filter_.count(2, 4)); }
  std::string describe() const override { return describe_conv(conv_.window, filter_, conv_.groups); }

 private:
  class Ready final : public FloatWindows {
   public:
    Ready(const Depthwise& core, const Extent& from, const Extent& to)
        : FloatWindows(core.conv_.window, core.filter_[2], core.filter_[3], from, to), core_(core) {
      weight_bytes = 4 * core.filter_.count();
      least_rows = 4;
      finishes = true;
      takes_addend = false;
    }

    void compute_rows(const Job& job, int64_t, const kernels::Window& window) const override {
      job.kernels.depthwise({window, core_.packed_.get(), core_.zeros_.data(), job.activation});
    }

   private:
    const Depthwise& core_;
  };

  Conv conv_;
  Shape filter_;
  std::shared_ptr<float> packed_;
  std::vector<float> zeros_;
};

class PoolStage final : public FloatWindows {
 public:
  PoolStage(const Pool& pool, const Extent& from, const Extent& to)
      : FloatWindows(pool.window, pool.taps[0], pool.taps[1], from, to) {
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

  void compute_rows(const Job& job, int64_t y, const kernels::Window& window) const override {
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
