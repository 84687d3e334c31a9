// The steps of preprocessing that a model's settings list, as data.
#pragma once

#include <functional>
#include <optional>

#include "vision/filter.h"
#include "vision/settings.h"

namespace sampan::vision {

/// A size that depends on the picture's size so far.
using SizeRule = std::function<Size(Size)>;

/// How a picture becomes planes of floats: it is resized, cropped and framed, then normalized, then padded.
struct Recipe {
  struct Reshaping {
    SizeRule size;
    /// With none, the pixels stay as they are: the middle is cut out, or else `grey` is put around them.
    std::optional<Interpolation> how{};
    /// If given, what both sides are multiplied by, to a fraction of a pixel.
    std::function<double(Size)> factor{};
    std::optional<uint8_t> grey{};
    /// Otherwise the grey goes to the right and below.
    bool is_centred = true;
  };
  struct Padding {
    SizeRule size;
    /// For each plane, as the model sees it.
    std::array<double, channels> fill{};
    /// Otherwise it goes to the right and below.
    bool is_centred = false;
  };

  std::vector<Reshaping> reshapings{};
  Normalization normalization{PixelFormat::rgb, 1, {0, 0, 0}, {1, 1, 1}};
  std::vector<Padding> paddings{};
};

/// Reads `PreProcess.transform_ops` (PaddleClas, PaddleOCR), `Preprocess` (PaddleDetection) or
/// `Deploy.transforms` (PaddleSeg). Throws UnsupportedError with the names of all the steps that it lacks.
Recipe read_recipe(const Settings& settings);

}  // namespace sampan::vision
