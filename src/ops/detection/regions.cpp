#include "ops/detection/regions.h"

#include <algorithm>
#include <cmath>

#include "ops/detection/blend.h"
#include "ops/infer.h"
#include "ops/sequence/offsets.h"

namespace sampan {
namespace {

constexpr int64_t max_bins = 4096;

Type pooled_type(Inputs in, const Bins& bins) {
  require(bins.rows >= 1 && bins.rows <= max_bins && bins.columns >= 1 && bins.columns <= max_bins,
          "there must be 1 to {} bins each way, not {} by {}", max_bins, bins.rows, bins.columns);
  require_type(in[0], DType::f32, {any_size, any_size, any_size, any_size}, "the map");
  require(in[0].shape[1] != 0 && in[0].shape[2] != 0, "the map {} has no pixels", in[0]);
  require_type(in[1], DType::f32, {any_size, 4}, "the boxes");
  const int64_t images = count_sequences(in[2]);
  require(may_equal(images, in[0].shape[0]), "there are boxes for {} images, but {} maps", images,
          in[0].shape[0]);
  return {DType::f32, {in[1].shape[0], bins.rows, bins.columns, in[0].shape[3]}};
}

struct Map {
  const float* data;
  int64_t height, width, channels;

  const float* pixel(int64_t y, int64_t x) const { return data + (y * width + x) * channels; }
};

// Gives `pool` each box with its image's map and its share of the output, which is zeroed.
void for_each_box(const Call& call, FunctionRef<void(const Map& map, const float* box, float* out)> pool) {
  const Shape& shape = call.input(0).shape();
  const int64_t boxes = call.input(1).shape()[0], each = call.output().shape().count(1, 4);
  const Sequences images = Sequences::packed(call.input(2), boxes);
  for (int64_t image = 0; image < images.count(); ++image) {
    const Map map{call.input(0).data<float>() + image * shape.count(1, 4), shape[1], shape[2], shape[3]};
    call.context().parallel_ranges(images.length(image), 8 * each, [&](int64_t begin, int64_t end) {
      for (int64_t box = images.row(image, begin); box < images.row(image, end); ++box) {
        float* out = call.output().data<float>() + box * each;
        std::fill_n(out, each, 0.f);
        pool(map, call.input(1).data<float>() + 4 * box, out);
      }
    });
  }
}

// Bilinear samples on a grid are separable, so a bin is the sum of row weight · column weight · pixel. These
// are the weights along one axis: each pixel is then read once, however many samples touch it.
class AxisWeights {
 public:
  struct Tap {
    int64_t pixel;
    float weight;
  };

  AxisWeights(const RoiAlign& op, const float* box, int64_t bins, int64_t size) {
    const float shift = op.aligned ? 0.5f : 0, start = box[0] * op.bins.scale - shift;
    const float extent = box[2] * op.bins.scale - shift - start;
    const float bin_size = (op.aligned ? extent : std::max(extent, 1.f)) / static_cast<float>(bins);
    samples = op.samples > 0 ? static_cast<float>(op.samples) : std::max(std::ceil(bin_size), 0.f);
    for (int64_t bin = 0; bin < bins; ++bin) {
      // Only samples near the map count, so a huge box costs no more than one that covers it. They start two
      // pixels before the map, and lie at least half a pixel apart.
      int64_t first = 0, count = op.samples;
      if (op.samples <= 0) {
        first = std::clamp<int64_t>(
            convert<int64_t>((-2 - start - static_cast<float>(bin) * bin_size) * samples / bin_size), 0,
            1 << 30);
        count = std::min(convert<int64_t>(samples) - first, 2 * size + 12);
      }
      for (int64_t i = first; i < first + count; ++i) {
        add_sample(start + bin_size * (static_cast<float>(bin) + (static_cast<float>(i) + 0.5f) / samples),
                   size);
      }
      ends_.push_back(taps_.size());
    }
  }

  std::span<const Tap> of(int64_t bin) const {
    return std::span(taps_).subspan(ends_[bin], ends_[bin + 1] - ends_[bin]);
  }

  float samples;

 private:
  void add_sample(float place, int64_t size) {
    if (!(place >= -1 && place <= static_cast<float>(size))) return;
    place = std::max(place, 0.f);
    const auto low = static_cast<int64_t>(place);
    if (low >= size - 1) return add(size - 1, 1);
    add(low, 1 - (place - static_cast<float>(low)));
    add(low + 1, place - static_cast<float>(low));
  }

  void add(int64_t pixel, float weight) {
    for (size_t back = 1; back <= 2 && back <= taps_.size() - ends_.back(); ++back) {
      if (Tap& tap = taps_[taps_.size() - back]; tap.pixel == pixel) {
        tap.weight += weight;
        return;
      }
    }
    taps_.push_back({pixel, weight});
  }

  std::vector<Tap> taps_;
  std::vector<size_t> ends_{0};
};

struct PixelRange {
  int64_t begin, end;

  PixelRange(float from, float to, int64_t size)
      : begin(std::clamp<int64_t>(convert<int64_t>(from), 0, size)),
        end(std::clamp<int64_t>(convert<int64_t>(to), begin, size)) {}
  int64_t size() const { return end - begin; }
};

PixelRange max_pool_range(const float* box, float scale, int64_t bin, int64_t bins, int64_t size) {
  const float start = std::round(box[0] * scale);
  const float bin_size = std::max(std::round(box[2] * scale) - start + 1, 1.f) / static_cast<float>(bins);
  return {std::floor(static_cast<float>(bin) * bin_size) + start,
          std::ceil(static_cast<float>(bin + 1) * bin_size) + start, size};
}

PixelRange position_pool_range(const float* box, float scale, int64_t bin, int64_t bins, int64_t size) {
  const float start = std::round(box[0]) * scale;
  const float bin_size = std::max((std::round(box[2]) + 1) * scale - start, 0.1f) / static_cast<float>(bins);
  return {std::floor(static_cast<float>(bin) * bin_size + start),
          std::ceil(static_cast<float>(bin + 1) * bin_size + start), size};
}

}  // namespace

Types RoiAlign::infer(Inputs in) const {
  require(samples <= max_bins, "a bin has at most {} samples each way, not {}", max_bins, samples);
  return {pooled_type(in, bins)};
}

void RoiAlign::run(const Call& call) const {
  for_each_box(call, [&](const Map& map, const float* box, float* out) {
    const AxisWeights down(*this, box + 1, bins.rows, map.height),
        across(*this, box, bins.columns, map.width);
    const float count = down.samples * across.samples;
    if (count == 0) {  // The mean of no samples.
      std::fill_n(out, bins.rows * bins.columns * map.channels, std::numeric_limits<float>::quiet_NaN());
      return;
    }
    for (int64_t row = 0; row < bins.rows; ++row) {
      for (int64_t column = 0; column < bins.columns; ++column, out += map.channels) {
        for (const auto& y : down.of(row)) {
          for (const auto& x : across.of(column))
            blend(out, map.pixel(y.pixel, x.pixel), y.weight * x.weight / count, map.channels);
        }
      }
    }
  });
}

Types RoiPool::infer(Inputs in) const { return {pooled_type(in, bins)}; }

void RoiPool::run(const Call& call) const {
  for_each_box(call, [&](const Map& map, const float* box, float* out) {
    for (int64_t bin = 0; bin < bins.rows * bins.columns; ++bin, out += map.channels) {
      const PixelRange down = max_pool_range(box + 1, bins.scale, bin / bins.columns, bins.rows, map.height);
      const PixelRange across = max_pool_range(box, bins.scale, bin % bins.columns, bins.columns, map.width);
      if (down.size() == 0 || across.size() == 0) continue;
      std::fill_n(out, map.channels, std::numeric_limits<float>::lowest());
      for (int64_t y = down.begin; y < down.end; ++y) {
        for (int64_t x = across.begin; x < across.end; ++x) {
          const float* pixel = map.pixel(y, x);
          for (int64_t c = 0; c < map.channels; ++c) out[c] = std::max(out[c], pixel[c]);
        }
      }
    }
  });
}

Types PositionRoiPool::infer(Inputs in) const {
  Type type = pooled_type(in, bins);
  if (int64_t& channels = type.shape[3]; channels >= 0) {
    require(channels % (bins.rows * bins.columns) == 0, "{} channels cannot be shared among {} by {} bins",
            channels, bins.rows, bins.columns);
    channels /= bins.rows * bins.columns;
  }
  return {type};
}

void PositionRoiPool::run(const Call& call) const {
  const int64_t count = bins.rows * bins.columns, channels = call.output().shape()[3];
  for_each_box(call, [&](const Map& map, const float* box, float* out) {
    for (int64_t bin = 0; bin < count; ++bin, out += channels) {
      const PixelRange down =
          position_pool_range(box + 1, bins.scale, bin / bins.columns, bins.rows, map.height);
      const PixelRange across =
          position_pool_range(box, bins.scale, bin % bins.columns, bins.columns, map.width);
      const auto area = static_cast<float>(down.size() * across.size());
      for (int64_t y = down.begin; y < down.end; ++y) {
        for (int64_t x = across.begin; x < across.end; ++x) {
          for (int64_t c = 0; c < channels; ++c) out[c] += map.pixel(y, x)[c * count + bin] / area;
        }
      }
    }
  });
}

}  // namespace sampan
