#include "vision/ocr/orientation.h"

#include "graph/network.h"
#include "vision/ocr/line.h"
#include "vision/settings.h"

namespace sampan::vision {

LineOrientation LineOrientation::load(const std::filesystem::path& path, const Options& options) {
  Network network = read_picture_network(path, "a classifier of line orientation", {Shape::dynamic, 2});
  const Recipe lcnet{true, {160, 80}, {}};
  // The old classifier's file declares 100x32, at which it only guesses.
  const Recipe old{false, {192, 48}, line_normalization};
  Recipe recipe = network.inputs[0].shape[2] == lcnet.size.height ? lcnet : old;
  use_settings(path, [&](const Settings& settings) {
    const Yaml size = settings.step("ResizeImage")["size"];
    if (!size) return;
    const std::vector<double> sides = size.numbers({0, 0});
    recipe = {true, checked_size(sides[0], sides[1]), settings.normalization({})};
  });
  return {PictureModel(std::move(network), options), recipe};
}

Image LineOrientation::upright(const Image& line, const Turn& turn) const {
  const auto& [is_lcnet, size, normalization] = recipe_;
  const Tensor planes = is_lcnet ? to_planes(line, size, size.width, normalization)
                                 : line_planes(line, size, size.width, normalization);
  const Tensor output = model_.run(planes, turn)[0];
  require<ModelError>(output.count() == 2,
                      "the classifier of line orientation gave {}, not two probabilities", output.shape());
  const float level = output.data<float>()[0], upside_down = output.data<float>()[1];
  if (!is_lcnet) return upside_down > 0.9f ? half_turned(line) : line;
  // PaddleOCR turns about a point half a pixel off the centre, and the shift can change what is read.
  return upside_down > level ? placed(half_turned(line), {1, 1}, line.size()) : line;
}

}  // namespace sampan::vision
