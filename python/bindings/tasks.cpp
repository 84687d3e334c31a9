#include <nanobind/stl/optional.h>
#include <sampan/tasks.h>

#include "formats/read.h"
#include "pictures.h"
#include "vision/preparation.h"

namespace sampan::python {
namespace {

template <class Pipeline>
Pipeline load(nb::handle model, nb::handle labels, nb::handle settings, std::optional<int> top,
              std::optional<float> threshold, const Options& options) {
  const Task task{to_path(model), to_path(labels), to_path(settings), top, threshold};
  const WithoutGil unlocked;
  return Pipeline::load(task, options);
}

template <class Pipeline>
nb::list labels(const Pipeline& pipeline) {
  nb::list result;
  for (const std::string& label : pipeline.labels()) result.append(to_str(label));
  return result;
}

template <class Pipeline>
nb::class_<Pipeline> bind_task(nb::module_& module, const char* name) {
  return nb::class_<Pipeline>(module, name)
      .def_static("load", load<Pipeline>)
      .def("labels", labels<Pipeline>)
      .def("release_scratch", release_scratch<Pipeline>);
}

nb::list classify(const Classifier& classifier, const Pixels& rgb) {
  nb::list result;
  for (const Classification& one : on_picture(rgb, std::bind_front(&Classifier::classify, &classifier))) {
    result.append(nb::make_tuple(one.class_id, to_str(one.label), one.score));
  }
  return result;
}

nb::list detect(const Detector& detector, const Pixels& rgb, bool is_layout) {
  nb::list result;
  const auto method = is_layout ? &Detector::layout : &Detector::detect;
  for (const Detection& one : on_picture(rgb, std::bind_front(method, &detector))) {
    const nb::object corners = one.corners ? nb::object(to_tuple(*one.corners)) : nb::none();
    result.append(nb::make_tuple(one.class_id, to_str(one.label), one.score, to_tuple(one.box), corners));
  }
  return result;
}

nb::object segment(const Segmenter& segmenter, const Pixels& rgb) {
  return to_array(on_picture(rgb, std::bind_front(&Segmenter::segment, &segmenter)));
}

/// For tools that feed pictures to any model.
struct Feeder {
  vision::Preparation preparation;
  bool has_settings;
};

Feeder load_preparation(nb::handle model, nb::handle settings_file) {
  const std::filesystem::path path = to_path(model);
  const std::vector<Port> inputs = formats::read(path).inputs;
  std::optional<vision::Recipe> recipe;
  vision::use_settings(
      path, [&](const vision::Settings& settings) { recipe = read_recipe(settings); },
      to_path(settings_file));
  if (!recipe) return {vision::Preparation::for_imagenet(inputs), false};
  return {{*recipe, inputs}, true};
}

nb::dict feed(const Feeder& feeder, const Pixels& rgb) {
  const vision::Prepared prepared = on_picture(rgb, [&](const Picture& picture, const RunOptions&) {
    return feeder.preparation.apply(vision::Image(picture));
  });
  nb::dict result;
  for (const Input& input : prepared.inputs) result[to_str(input.name)] = to_array(input.tensor);
  return result;
}

}  // namespace

void bind_tasks(nb::module_& module) {
  bind_task<Classifier>(module, "Classifier").def("classify", classify);
  bind_task<Detector>(module, "Detector").def("detect", detect);
  bind_task<Segmenter>(module, "Segmenter").def("segment", segment);
  nb::class_<Feeder>(module, "Preparation").def("feed", feed).def_ro("has_settings", &Feeder::has_settings);
  module.def("load_preparation", load_preparation);
}

}  // namespace sampan::python
