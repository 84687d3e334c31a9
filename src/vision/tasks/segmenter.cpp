#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/memory.h"
#include "vision/tasks/task_model.h"

namespace sampan {
namespace {

using vision::Size;

/// The part of a model's output that shows the picture, and not padding.
struct Window {
  Size size;
  /// The elements from one row to the next, and from one plane to the next.
  int64_t stride, plane;
};

Window window_in(const Shape& shape, const vision::Prepared& prepared) {
  const int64_t height = shape[shape.rank() - 2], width = shape.back();
  const auto part = [](int64_t side, int filled, int padded) {
    return static_cast<int>(ceil_div(side * filled, padded));
  };
  return {{part(width, prepared.filled.width, prepared.padded.width),
           part(height, prepared.filled.height, prepared.padded.height)},
          width,
          width * height};
}

/// Each pixel takes the class of the nearest.
template <class T>
void spread_classes(const T* classes, const Window& window, Size size, int32_t* out) {
  const std::vector<int> across = vision::nearest_places(window.size.width, size.width);
  for (const int y : vision::nearest_places(window.size.height, size.height)) {
    for (const int x : across) *out++ = convert<int32_t>(classes[y * window.stride + x]);
  }
}

struct Between {
  int first, second;
  /// Of the second.
  float share;
};

Between between(int place, int from, int to) {
  const double centre = std::clamp((place + 0.5) * from / to - 0.5, 0., from - 1.);
  const int first = static_cast<int>(centre);
  return {first, std::min(first + 1, from - 1), static_cast<float>(centre - first)};
}

/// Each pixel takes the class whose score is best after a bilinear resize, which gives smooth edges. A single
/// score is that of class 1, against a half.
void spread_scores(const float* scores, int classes, const Window& window, Size size, ThreadPool& pool,
                   int32_t* mask) {
  const auto best_of = [&](const auto& score_of) {
    float most = score_of(scores);
    int best = classes == 1 && most > 0.5f ? 1 : 0;
    for (int c = 1; c < classes; ++c) {
      const float score = score_of(scores + c * window.plane);
      if (score > most) std::tie(best, most) = std::pair(c, score);
    }
    return best;
  };
  std::vector<int32_t> coarse(window.plane);
  vision::for_each_band(window.size, &pool, [&](int begin, int end) {
    for (int64_t i = begin * window.stride; i < end * window.stride; ++i) {
      coarse[i] = best_of([&](const float* plane) { return plane[i]; });
    }
  });
  std::vector<Between> across(size.width);
  for (int x = 0; x < size.width; ++x) across[x] = between(x, window.size.width, size.width);
  vision::for_each_band(size, &pool, [&](int begin, int end) {
    int32_t* out = mask + int64_t{begin} * size.width;
    for (int y = begin; y < end; ++y) {
      const Between down = between(y, window.size.height, size.height);
      const int64_t upper = down.first * window.stride, lower = down.second * window.stride;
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
    require<ModelError>(static_cast<bool>(settings["Deploy"]), "these are not the settings of a segmenter");
    return vision::Yaml{};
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
  const Window window = window_in(shape, prepared);
  Tensor mask = uninitialized_tensor(DType::i32, {image.height(), image.width()});
  auto* const out = mask.data<int32_t>();
  if (output.dtype() == DType::f32) {
    const auto classes = static_cast<int>(output.count() / window.plane);
    spread_scores(output.data<float>(), classes, window, image.size(), pool, out);
  } else {
    visit_dtype(output.dtype(),
                [&]<class T>(T) { spread_classes(output.data<T>(), window, image.size(), out); });
  }
  return mask;
}

const std::vector<std::string>& Segmenter::labels() const { return state_->labels; }

void Segmenter::release_scratch() const { state_->model.release_scratch(); }

}  // namespace sampan
