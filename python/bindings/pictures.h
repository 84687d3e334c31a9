// What the bindings of OCR and of the other tasks share.
#pragma once

#include <nanobind/ndarray.h>
#include <sampan/picture.h>

#include "bindings.h"

namespace sampan::python {

using Pixels = nb::ndarray<const uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;

/// Calls `work(picture, run_options)` while other Python threads run.
template <class Work>
auto on_picture(const Pixels& rgb, const Work& work) {
  const Picture picture{rgb.data(), static_cast<int>(rgb.shape(1)), static_cast<int>(rgb.shape(0))};
  WithoutGil unlocked;
  return work(picture, unlocked.interruptible());
}

template <class Pipeline>
void release_scratch(const Pipeline& pipeline) {
  const WithoutGil unlocked;
  pipeline.release_scratch();
}

inline nb::tuple to_tuple(const Box& box) { return nb::make_tuple(box.left, box.top, box.right, box.bottom); }

inline nb::tuple to_tuple(const std::array<Point, 4>& corners) {
  nb::list result;
  for (const Point corner : corners) result.append(nb::make_tuple(corner.x, corner.y));
  return nb::tuple(result);
}

}  // namespace sampan::python
