// Cores with no weights and no window.
#include <algorithm>

#include "ops/fused/cores.h"
#include "ops/tensor/assemble.h"

namespace sampan::fused {
namespace {

/// A stage that makes each output row by itself.
class RowStage : public Stage {
 public:
  void compute(const Job& job) const final {
    for (int64_t y = job.rows.begin; y < job.rows.end; ++y)
      compute_row(job, y, job.out + (y - job.rows.begin) * to_.row());
  }

 protected:
  RowStage(const Extent& from, const Extent& to) : from_(from), to_(to) {}
  virtual void compute_row(const Job& job, int64_t y, float* out) const = 0;

  Extent from_, to_;
};

class Identity final : public Core {
 public:
  Shape shape(Inputs in) const override { return in[0].shape; }
  std::unique_ptr<Stage> stage(Inputs, const Extent&, const Extent&) const override { return nullptr; }
  std::string describe() const override { return {}; }
};

class Join final : public Core {
 public:
  explicit Join(int count) : count_(count) {}

  int maps() const override { return count_; }
  Shape shape(Inputs in) const override { return Concat{in[0].rank() - 1}.infer(in.first(count_))[0].shape; }
  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<Ready>(count_, from, to);
  }
  std::string describe() const override { return "concat"; }

 private:
  class Ready final : public RowStage {
   public:
    Ready(int count, const Extent& from, const Extent& to) : RowStage(from, to), count_(count) {
      is_local = true;
    }

    void compute_row(const Job& job, int64_t y, float* out) const override {
      for (const Map& part : job.in.first(count_)) {
        const int64_t channels = part.row_bytes / 4 / to_.width;
        job.kernels.copy_pixels(part.row(y), channels, to_.width, channels, out, to_.channels);
        out += channels;
      }
    }

   private:
    int count_;
  };

  int count_;
};

/// Blends two input rows, and samples the blend.
class ResizeStage final : public RowStage {
 public:
  ResizeStage(const Resize& resize, Inputs in, const Extent& from, const Extent& to)
      : RowStage(from, to),
        down_(resize_taps(resize, in, 0, to.height)),
        across_(resize_taps(resize, in, 1, to.width)) {}

  Rows needs(Rows rows) const override { return {down_[rows.begin].low, down_[rows.end - 1].high + 1}; }
  int64_t scratch(int64_t) const override { return from_.row(); }

  void compute_row(const Job& job, int64_t y, float* out) const override {
    const kernels::Tap& tap = down_[y];
    const float* row = job.in[0].row(tap.low);
    if (tap.low != tap.high) {
      job.kernels.blend(row, job.in[0].row(tap.high), tap.weight, from_.row(), job.scratch);
      row = job.scratch;
    }
    job.kernels.resample(row, across_.data(), to_.width, to_.channels, out);
  }

 private:
  std::vector<kernels::Tap> down_, across_;
};

class Resizing final : public Core {
 public:
  explicit Resizing(const Resize& resize) : resize_(resize) {}

  int inputs() const override { return 3; }
  Growth growth() const override { return Growth::grows; }
  Shape shape(Inputs in) const override { return resize_.infer(in.first(3))[0].shape; }
  std::unique_ptr<Stage> stage(Inputs in, const Extent& from, const Extent& to) const override {
    if (from == to) return nullptr;
    return std::make_unique<ResizeStage>(resize_, in, from, to);
  }
  std::string describe() const override {
    return resize_.mode == Resize::nearest ? "nearest resize" : "linear resize";
  }

 private:
  Resize resize_;
};

class MeanAlong final : public Core {
 public:
  explicit MeanAlong(int axis) : axis_(axis) {}

  Shape shape(Inputs in) const override {
    Shape shape = in[0].shape;
    shape[axis_] = 1;
    return shape;
  }
  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<Ready>(axis_ == 1, from, to);
  }
  Growth growth() const override { return Growth::shrinks; }
  std::string describe() const override { return axis_ == 1 ? "column means" : "row means"; }

 private:
  class Ready final : public RowStage {
   public:
    Ready(bool down, const Extent& from, const Extent& to)
        : RowStage(from, to), count_(down ? from.height : from.width) {
      reads_whole = down;
      is_row_local = !down;
      row_work = 2.0 * static_cast<double>(count_ * to.row());
    }

    void compute_row(const Job& job, int64_t y, float* out) const override {
      const float factor =
          count_ == 0 ? std::numeric_limits<float>::quiet_NaN() : 1 / static_cast<float>(count_);
      job.kernels.sum_pixels(job.in[0].row(y), count_, to_.row(), factor, out);
    }

   private:
    int64_t count_;
  };

  int axis_;
};

class FoldChannels final : public Core {
 public:
  explicit FoldChannels(Fold fold) : fold_(fold) {}

  Shape shape(Inputs in) const override {
    Shape shape = in[0].shape;
    shape.back() = 1;
    return shape;
  }
  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<Ready>(fold_, from, to);
  }
  std::string describe() const override { return "reduce channels"; }

 private:
  class Ready final : public RowStage {
   public:
    Ready(Fold fold, const Extent& from, const Extent& to) : RowStage(from, to), fold_(fold) {
      is_local = true;
      row_work = 4.0 * static_cast<double>(from.row());
    }

    void compute_row(const Job& job, int64_t y, float* out) const override {
      job.kernels.fold_channels(job.in[0].row(y), to_.width, from_.channels, fold_ == Fold::largest,
                                fold_ == Fold::mean ? 1 / static_cast<float>(from_.channels) : 1, out);
    }

   private:
    Fold fold_;
  };

  Fold fold_;
};

}  // namespace

std::vector<kernels::Tap> resize_taps(const Resize& resize, Inputs in, int axis, int64_t size) {
  const double scale = in.has(2) ? to_doubles(in[2].value).at(axis) : 0;
  std::vector<kernels::Tap> taps;
  taps.reserve(size);
  for (const Sample& sample : resize.samples(in[0].shape[axis + 1], size, scale)) {
    taps.push_back({sample.low, sample.high, sample.weight});
  }
  return taps;
}

CorePointer identity() { return std::make_shared<Identity>(); }
CorePointer join(int count) { return std::make_shared<Join>(count); }
CorePointer resizing(const Resize& resize) { return std::make_shared<Resizing>(resize); }
CorePointer mean_along(int axis) { return std::make_shared<MeanAlong>(axis); }
CorePointer fold_channels(Fold fold) { return std::make_shared<FoldChannels>(fold); }

}  // namespace sampan::fused
