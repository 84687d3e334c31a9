// 1x1 convolutions whose weights are mostly zeros.
#include "kernels/sparse.h"

#include "ops/fused/cores.h"
#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

using kernels::SparseWeights;

class SparseStage final : public Stage {
 public:
  SparseStage(const SparseWeights& weights, const Extent& to) : weights_(weights), to_(to) {
    weight_bytes = weights.bytes();
    row_work = static_cast<double>(to.width * weight_bytes) / 4;
    // Several tiles to a band, so that few lanes are left empty.
    least_rows = ceil_div(4 * weights.tile(), to.width);
    is_local = spreads = true;
  }

  int64_t scratch(int64_t) const override { return weights_.scratch(); }

  void compute(const Job& job) const override {
    for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
      count = std::min(job.rows.end - y, job.in[0].run(y));
      job.spread(job.threads(), [&](int64_t task, float* scratch) {
        weights_.multiply(job.in[0].row(y), count * to_.width, job.out + (y - job.rows.begin) * to_.row(),
                          scratch, {static_cast<int>(task), job.threads()});
      });
    }
  }

 private:
  const SparseWeights& weights_;
  Extent to_;
};

class Sparse final : public Core {
 public:
  Sparse(kernels::Packer& packer, const Filter& filter, int block)
      : filter_(filter.taps.shape()),
        weights_(packer, filter.taps.dense().data<float>(), filter_[0], filter_[1], block,
                 part_of(filter.scales, 0), part_of(filter.bias, 0)),
        block_(block) {}

  Shape shape(Inputs in) const override { return shape_of_product(Conv{Window(2)}, in[0], filter_); }

  std::unique_ptr<Stage> stage(Inputs, const Extent&, const Extent& to) const override {
    return std::make_unique<SparseStage>(weights_, to);
  }

  Growth growth() const override { return growth_of(Window(2), filter_, 1); }
  double flops() const override { return 2.0 * static_cast<double>(weights_.terms()); }
  std::string describe() const override {
    return text("{} sparse{}", describe_conv(Window(2), filter_, 1), block_ == 2 ? " 2x1" : "");
  }

 private:
  Shape filter_;
  SparseWeights weights_;
  int block_;
};

}  // namespace

int sparse_block(const Conv& conv, const Tensor& filter, double dense_speed) {
  const auto is_plain = [](const Stepping& axis) {
    return axis.stride == 1 && (axis.same || axis.before + axis.after == 0);
  };
  const Shape& shape = filter.shape();
  if (conv.groups != 1 || shape.count(2, 4) != 1 || !std::ranges::all_of(conv.window, is_plain)) return 0;
  const auto [block, cost] = SparseWeights::estimate(to_floats(filter).data(), shape[0], shape[1]);
  // The margin is for the lanes that a small map leaves empty.
  return 1.15 * cost * dense_speed < static_cast<double>(shape[1]) ? block : 0;
}

CorePointer sparse_convolution(kernels::Packer& packer, const Filter& filter, int block) {
  return std::make_shared<Sparse>(packer, filter, block);
}

}  // namespace sampan::fused
