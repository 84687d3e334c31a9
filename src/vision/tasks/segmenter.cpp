#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/memory.h"
#include "vision/tasks/task_model.h"

namespace sampan {
namespace {

using vision::Size;

/// Two neighbours in a model's output.
struct Between {
  int first, second;
  /// Of the second.
  float share;
};

/// Where a side of the picture lies along a side of a model's output, of which the rest is padding.
class Axis {
 public:
  /// The picture's `pixels` take up `length` places of the output, from `start` on.
  Axis(int pixels, double start, double length, int places)
      : start_(whole_if_near(start)),
        step_(vision::resize_step(whole_if_near(length), pixels)),
        first_(std::clamp(convert<int>(start_), 0, places - 1)),
        last_(std::clamp(convert<int>(std::ceil(whole_if_near(start + length)) - 1), first_, places - 1)) {}

  int nearest(int pixel) const { return std::clamp(static_cast<int>(start_ + pixel * step_), first_, last_); }

  Between between(int pixel) const {
    const double centre = std::clamp<double>(start_ + (pixel + 0.5) * step_ - 0.5, first_, last_);
    const int first = static_cast<int>(centre);
    return {first, std::min(first + 1, last_), static_cast<float>(centre - first)};
  }

 private:
  /// Undoes the rounding in a product of scales.
  static double whole_if_near(double x) { return std::abs(x - std::round(x)) < 1e-9 * x ? std::round(x) : x; }

  double start_, step_;
  int first_, last_;
};

/// A model's output of `size`, and the part of it that shows the picture.
struct Window {
  Size size;
  Axis across, down;

  int64_t plane() const { return int64_t{size.width} * size.height; }
};

Window window_in(const Shape& shape, const vision::Prepared& prepared, Size picture) {
  const Size size{static_cast<int>(shape.back()), static_cast<int>(shape[shape.rank() - 2])};
  const auto axis = [](int pixels, double scale, double offset, int padded, int places) {
    return Axis(pixels, offset * places / padded, pixels * scale * places / padded, places);
  };
  return {size, axis(picture.width, prepared.scale.x, prepared.offset.x, prepared.padded.width, size.width),
          axis(picture.height, prepared.scale.y, prepared.offset.y, prepared.padded.height, size.height)};
}

/// Each pixel takes the class of the nearest.
template <class T>
void spread_classes(const T* classes, const Window& window, const std::vector<int>& across, int height,
                    int32_t* out) {
  for (int y = 0; y < height; ++y) {
    const T* row = classes + int64_t{window.down.nearest(y)} * window.size.width;
    for (const int x : across) *out++ = convert<int32_t>(row[x]);
  }
}

/// Each pixel takes the class whose score is best after a bilinear resize, which gives smooth edges. A single
/// score is that of class 1, against a half.
void spread_scores(const float* scores, int classes, const Window& window, Size size, ThreadPool& pool,
                   int32_t* mask) {
  const int64_t stride = window.size.width, plane_size = window.plane();
  const auto best_of = [&](const auto& score_of) {
    float most = score_of(scores);
    int best = classes == 1 && most > 0.5f ? 1 : 0;
    for (int c = 1; c < classes; ++c) {
      const float score = score_of(scores + c * plane_size);
      if (score > most) std::tie(best, most) = std::pair(c, score);
    }
    return best;
  };
  std::vector<int32_t> coarse(plane_size);
  vision::for_each_band(window.size, &pool, [&](int begin, int end) {
    for (int64_t i = begin * stride; i < end * stride; ++i) {
      coarse[i] = best_of([&](const float* plane) { return plane[i]; });
    }
  });
  std::vector<Between> across(size.width);
  for (int x = 0; x < size.width; ++x) across[x] = window.across.between(x);
  vision::for_each_band(size, &pool, [&](int begin, int end) {
    int32_t* out = mask + int64_t{begin} * size.width;
    for (int y = begin; y < end; ++y) {
      const Between down = window.down.between(y);
      const int64_t upper = down.first * stride, lower = down.second * stride;
      for (const Between& x : across) {
        const auto blend = [&](const float* plane) {
          return std::lerp(std::lerp(plane[upper + x.first], plane[upper + x.second], x.share),
                           std::lerp(plane[lower + x.first], plane[lower + x.second], x.share), down.share);
        };
        // A class that is best at four corners is best between them.
        const int32_t corner = coarse[upper + x.first];
        const bool agree = corner == coarse[upper + x.second] && corner == coarse[lower + x.first] &&
                           corner == coarse[lower + x.second];
        *out++ = agree ? corner : best_of(blend);
      }
    }
  });
}

}  // namespace

struct Segmenter::State : vision::TaskModel {};

Segmenter Segmenter::load(const Task& task, const Options& options) {
  require(!task.top && !task.threshold, "a segmenter takes neither top nor threshold");
  vision::TaskFiles files(task, "a segmenter", [](const vision::Settings& settings) {
    require<UnsupportedError>(settings.model_name() != "STFPM",
                              "STFPM's map of anomalies is not a task here; run it as a plain model");
    return std::vector<std::string>{};
  });
  const Shape shape = files.outputs[0].shape;
  const DType dtype = files.outputs[0].dtype;
  const bool gives_scores = dtype == DType::f32 && shape.rank() == 4;
  const bool gives_classes =
      !is_float(dtype) && (shape.rank() == 3 || (shape.rank() == 4 && may_equal(shape[1], 1)));
  if (!gives_scores && !gives_classes) files.refuse_outputs();
  files.require_settings("deploy.yaml");
  if (gives_scores) files.require_labels_for(shape[1] == 1 ? 2 : shape[1]);
  return Segmenter(std::make_shared<const State>(State{{std::move(files), options}}));
}

Tensor Segmenter::segment(const Picture& picture, const RunOptions& options) const {
  const vision::Image image(picture);
  ThreadPool& pool = state_->model.pool();
  const vision::Prepared prepared = state_->preparation.apply(image, &pool);
  const Tensor output = state_->model.run(prepared.inputs, options)[0];
  const Shape& shape = output.shape();
  require<ModelError>(shape.rank() >= 3 && shape[0] == 1 && output.count() > 0 &&
                          output.count() <= std::numeric_limits<int>::max(),
                      "the segmenter gave {}, which is not a map of the picture", shape);
  const Window window = window_in(shape, prepared, image.size());
  Tensor mask = uninitialized_tensor(DType::i32, {image.height(), image.width()});
  auto* const out = mask.data<int32_t>();
  if (output.dtype() == DType::f32) {
    const auto classes = static_cast<int>(output.count() / window.plane());
    spread_scores(output.data<float>(), classes, window, image.size(), pool, out);
  } else {
    std::vector<int> across(image.width());
    for (int x = 0; x < image.width(); ++x) across[x] = window.across.nearest(x);
    visit_dtype(output.dtype(),
                [&]<class T>(T) { spread_classes(output.data<T>(), window, across, image.height(), out); });
  }
  return mask;
}

const std::vector<std::string>& Segmenter::labels() const { return state_->labels; }

void Segmenter::release_scratch() const { state_->model.release_scratch(); }

}  // namespace sampan
