#include <nanobind/ndarray.h>
#include <sampan/ocr.h>

#include "bindings.h"

namespace sampan::python {
namespace {

using Pixels = nb::ndarray<const uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;

Ocr load_ocr(nb::handle det, nb::handle rec, nb::handle cls, nb::handle dictionary, const Options& options) {
  const OcrModels models{to_path(det), to_path(rec), to_path(cls), to_path(dictionary)};
  const WithoutGil unlocked;
  return Ocr::load(models, options);
}

/// For each line, a tuple of its text, its score and its corners.
nb::list read(const Ocr& ocr, const Pixels& rgb) {
  const Picture picture{rgb.data(), static_cast<int>(rgb.shape(1)), static_cast<int>(rgb.shape(0))};
  std::vector<TextLine> lines;
  {
    WithoutGil unlocked;
    lines = ocr.read(picture, unlocked.interruptible());
  }
  nb::list result;
  for (const TextLine& line : lines) {
    nb::list box;
    for (const Point corner : line.box) box.append(nb::make_tuple(corner.x, corner.y));
    result.append(nb::make_tuple(to_str(line.text), line.score, nb::tuple(box)));
  }
  return result;
}

void release_scratch(const Ocr& ocr) {
  const WithoutGil unlocked;
  ocr.release_scratch();
}

}  // namespace

void bind_ocr(nb::module_& module) {
  nb::class_<Ocr>(module, "Ocr").def("read", read).def("release_scratch", release_scratch);
  module.def("load_ocr", load_ocr);
  module.attr("max_pixels") = Picture::max_pixels;
}

}  // namespace sampan::python
