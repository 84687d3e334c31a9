// The C API's tasks, from a picture to its answers.
#include <sampan/sampan.h>

#include "compat/c/objects.h"

using namespace sampan;

struct sampan_task {
  std::function<void(const Picture&, sampan_result&)> run;
};

namespace {

Picture to_picture(const sampan_picture& given) {
  static_assert(SAMPAN_GREY - SAMPAN_NV12 == static_cast<int>(pictures::FrameFormat::grey));
  const auto& [struct_size, pixels, width, height, format, stride] = given;
  require(format >= SAMPAN_RGB && format <= SAMPAN_GREY, "there is no format of pixels {}", format);
  if (format <= SAMPAN_BGR) return {pixels, width, height, static_cast<PixelFormat>(format), stride};
  const auto frame_format = static_cast<pictures::FrameFormat>(format - SAMPAN_NV12);
  return pictures::convert({pixels, width, height, frame_format, stride, nullptr, 0, true});
}

std::array<float, 8> corners_of(const std::array<Point, 4>& points) {
  std::array<float, 8> corners{};
  for (size_t i = 0; i < points.size(); ++i) {
    corners[2 * i] = static_cast<float>(points[i].x);
    corners[2 * i + 1] = static_cast<float>(points[i].y);
  }
  return corners;
}

std::array<float, 8> corners_of(const Box& box) {
  return {box.left, box.top, box.right, box.top, box.right, box.bottom, box.left, box.bottom};
}

sampan_task load_ocr(compat::OptionList& list) {
  const OcrModels models{list.take("det"),        list.take("rec"),         list.take("cls"),
                         list.take("dictionary"), list.take("orientation"), list.take("unwarp")};
  return {[ocr = Ocr::load(models, list.take_rest())](const Picture& picture, sampan_result& result) {
    for (const TextLine& line : ocr.read(picture))
      result.add(line.text, -1, line.score, corners_of(line.box));
  }};
}

sampan_task load_task(std::string_view kind, compat::OptionList& list) {
  const Task task{list.take("model"), list.take("labels"), list.take("settings"),
                  list.take_number<int>("top"), list.take_number<float>("threshold")};
  if (kind == "classify") {
    return {
        [model = Classifier::load(task, list.take_rest())](const Picture& picture, sampan_result& result) {
          for (const Classification& one : model.classify(picture))
            result.add(one.label, one.class_id, one.score);
        }};
  }
  if (kind == "segment") {
    return {[model = Segmenter::load(task, list.take_rest())](const Picture& picture, sampan_result& result) {
      result.add("mask", model.segment(picture));
    }};
  }
  require(kind == "detect" || kind == "layout", "there is no task \"{}\"", kind);
  const auto find = kind == "layout" ? &Detector::layout : &Detector::detect;
  return {
      [find, model = Detector::load(task, list.take_rest())](const Picture& picture, sampan_result& result) {
        for (const Detection& one : (model.*find)(picture, {})) {
          result.add(one.label, one.class_id, one.score,
                     one.corners ? corners_of(*one.corners) : corners_of(one.box));
        }
      }};
}

}  // namespace

sampan_error* sampan_task_load(const char* kind, const char* const* options, sampan_task** task) {
  return compat::make(task, [&](sampan_task& made) {
    require(kind != nullptr, "the kind of task is null");
    compat::OptionList list(options);
    made = std::string_view(kind) == "ocr" ? load_ocr(list) : load_task(kind, list);
  });
}

void sampan_task_free(sampan_task* task) { delete task; }

sampan_error* sampan_task_run(const sampan_task* task, const sampan_picture* picture,
                              sampan_result** result) {
  return compat::make(result, [&](sampan_result& made) {
    require(task != nullptr, "the task is null");
    task->run(to_picture(compat::read_struct<sampan_picture>(picture, "sampan_picture")), made);
  });
}
