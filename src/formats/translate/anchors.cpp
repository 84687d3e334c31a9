// Default boxes on a grid, and coding boxes against them.
#include <algorithm>
#include <cmath>

#include "formats/translate/offsets.h"
#include "ops/detection/box_math.h"
#include "ops/detection/yolo_box.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/sequence/rows.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

using Numbers = std::vector<double>;

constexpr size_t max_boxes_per_cell = 4096;

Numbers short_list(const Site& op, std::string_view name) {
  Numbers numbers = op.numbers(name);
  require(numbers.size() <= max_boxes_per_cell, "{} has over {} items", name, max_boxes_per_cell);
  return numbers;
}

// Four numbers for each box of a cell.
class BoxTable {
 public:
  void add(double x1, double y1, double x2, double y2) {
    require(numbers_.size() < 4 * max_boxes_per_cell, "a cell has at most {} boxes", max_boxes_per_cell);
    numbers_.insert(numbers_.end(), {x1, y1, x2, y2});
  }
  void add_centred(double width, double height) { add(-width / 2, -height / 2, width / 2, height / 2); }

  /// [boxes, 4]
  Value value(const Site& op, DType dtype) const {
    return cast(op.graph().constant(Tensor::copy_of({std::ssize(numbers_) / 4, 4}, numbers_.data())), dtype);
  }

 private:
  Numbers numbers_;
};

// x, y, x, y
Value twice(const Site& op, DType dtype, double x, double y) {
  const double numbers[] = {x, y, x, y};
  return cast(op.graph().constant(Tensor::copy_of({4}, numbers)), dtype);
}

// The width, height, width and height of an NCHW map.
Value extents(Value map) {
  require_rank(map.type(), 4, "the map");
  const Value width = size_along(map, 3), height = size_along(map, 2);
  return concat({width, height, width, height}, 0);
}

Value cells_of(Value map) {
  require_rank(map.type(), 4, "the map");
  return cell_corners(size_along(map, 2), size_along(map, 3));
}

DType box_dtype(Value map) { return map.dtype() == DType::f64 ? DType::f64 : DType::f32; }

void set_with_variances(Site& op, Value boxes) {
  const Value variances = op.vector_value("variances", boxes.dtype());
  require_type(variances.type(), boxes.dtype(), {4}, "the variances");
  op.set(0, boxes);
  op.set(1, expand(variances, shape_of(boxes)));
}

// Where the cells of a map lie in the picture, each as x, y, x, y.
struct Grid {
  DType dtype;
  Value picture, step, centres;

  explicit Grid(const Site& op)
      : dtype(box_dtype(op.input("x"))), picture(cast(extents(op.input("image")), dtype)) {
    const double step_x = op.number("step_w", 0), step_y = op.number("step_h", 0);
    step = step_x == 0 || step_y == 0 ? picture / cast(extents(op.input("x")), dtype)
                                      : twice(op, dtype, step_x, step_y);
    centres = (cast(cells_of(op.input("x")), dtype) + op.number("offset", 0.5)) * step;
  }
};

// 1 comes first, and none comes twice.
Numbers distinct_ratios(const Site& op) {
  const bool flip = op.flag("flip", true);
  Numbers ratios{1};
  for (const double ratio : short_list(op, "aspect_ratios")) {
    if (std::any_of(ratios.begin(), ratios.end(), [&](double r) { return std::abs(r - ratio) < 1e-6; }))
      continue;
    ratios.push_back(ratio);
    if (flip) ratios.push_back(1 / ratio);
  }
  return ratios;
}

void translate_prior_box(Site& op) {
  const Numbers small = short_list(op, "min_sizes"), large = short_list(op, "max_sizes"),
                ratios = distinct_ratios(op);
  require(large.empty() || large.size() == small.size(), "there are {} min_sizes but {} max_sizes",
          small.size(), large.size());
  const size_t large_after = op.flag("min_max_aspect_ratios_order") ? 0 : ratios.size() - 1;
  BoxTable table;
  for (size_t i = 0; i < small.size(); ++i) {
    for (size_t r = 0; r < ratios.size(); ++r) {
      table.add_centred(small[i] * std::sqrt(ratios[r]), small[i] / std::sqrt(ratios[r]));
      if (large.empty() || r != large_after) continue;
      const double side = std::sqrt(small[i] * large[i]);
      table.add_centred(side, side);
    }
  }
  const Grid grid(op);
  const Value boxes = (grid.centres + table.value(op, grid.dtype)) / grid.picture;
  set_with_variances(op, op.flag("clip", true) ? unary(Unary::clamp, boxes, 0, 1) : boxes);
}

// Each size is repeated on a square of density by density places, which lie a whole number of pixels apart.
void translate_density_prior_box(Site& op) {
  const Numbers sizes = short_list(op, "fixed_sizes"), ratios = short_list(op, "fixed_ratios");
  const Ints densities = op.ints("densities");
  require(densities.size() == sizes.size(), "there are {} fixed_sizes but {} densities", sizes.size(),
          densities.size());
  BoxTable shapes, places, divisors;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const auto density = static_cast<double>(densities[i]);
    require(density >= 1 && density <= 64, "a density must be 1 to 64, not {}", densities[i]);
    for (const double ratio : ratios) {
      for (int64_t place = 0; place < densities[i] * densities[i]; ++place) {
        const auto [row, column] = std::div(place, densities[i]);
        const double x = static_cast<double>(column) + 0.5, y = static_cast<double>(row) + 0.5;
        shapes.add_centred(sizes[i] * std::sqrt(ratio), sizes[i] / std::sqrt(ratio));
        places.add(x, y, x, y);
        divisors.add(density, density, density, density);
      }
    }
  }
  const Grid grid(op);
  const Value side = unary(Unary::trunc, (slice(grid.step, 0, 0, 1) + slice(grid.step, 0, 1, 2)) * 0.5);
  const Value spacing = unary(Unary::trunc, side / divisors.value(op, grid.dtype));
  const Value corners = places.value(op, grid.dtype) * spacing - side * 0.5 + shapes.value(op, grid.dtype);
  Value boxes = (grid.centres + corners) / grid.picture;
  if (op.flag("clip", true)) {
    boxes = unary(Unary::clamp, boxes, 0, 1);
  } else {
    boxes = concat({unary(Unary::relu, slice(boxes, -1, 0, 2)),
                    binary(Binary::minimum, slice(boxes, -1, 2, 4), scalar_like(boxes, 1))},
                   -1);
  }
  set_with_variances(op, op.flag("flatten_to_2d") ? flatten(boxes, 0, 2) : boxes);
}

void translate_anchor_generator(Site& op) {
  const Numbers stride = op.has("stride") ? op.numbers("stride") : Numbers{16, 16},
                sizes = short_list(op, "anchor_sizes");
  require(stride.size() == 2, "the stride must be 2 numbers, not {}", stride.size());
  const DType dtype = box_dtype(op.input("x"));
  // A product near a half must round as it does in the op's own dtype.
  const auto rounded = [&](double x) { return std::round(dtype == DType::f32 ? static_cast<float>(x) : x); };
  BoxTable table;
  for (const double ratio : short_list(op, "aspect_ratios")) {
    const double width = rounded(std::sqrt(stride[0] * stride[1] / ratio)), height = rounded(width * ratio);
    for (const double size : sizes)
      table.add_centred(size / stride[0] * width - 1, size / stride[1] * height - 1);
  }
  const Value step = twice(op, dtype, stride[0], stride[1]);
  const Value centres = cast(cells_of(op.input("x")), dtype) * step + (step - 1) * op.number("offset", 0.5);
  set_with_variances(op, centres + table.value(op, dtype));
}

void translate_box_coder(Site& op) {
  const bool decodes = op.choice("code_type", {"encode_center_size", "decode_center_size"}) == 1;
  const double border = op.flag("box_normalized", true) ? 0 : 1;
  const int64_t axis = op.integer("axis", 0);
  require(axis == 0 || axis == 1, "the axis must be 0 or 1, not {}", axis);
  const Value targets = op.input("targets");
  require_rank(op.input("priors").type(), 2, "the prior boxes");
  require_rank(targets.type(), decodes ? 3 : 2, "the target boxes");
  const auto along_axis = [&](Value rows) { return decodes && axis == 1 ? unsqueeze(rows, {1}) : rows; };
  const Value priors = along_axis(op.input("priors"));
  Value variances = op.has("variance") ? op.vector_value("variance", targets.dtype()) : Value{};
  if (op.has("variances")) variances = along_axis(op.input("variances"));
  if (decodes) {
    op.set(decode_boxes(priors, variances ? targets * variances : targets, border));
  } else {
    const Value deltas = encode_boxes(priors, unsqueeze(targets, {1}), border);
    op.set(variances ? deltas / variances : deltas);
  }
  op.set_lod(0, op.lod("targets"));
}

// Each image's row is its height, its width and the factor by which it was scaled to those.
void translate_box_clip(Site& op) {
  const Value boxes = op.input("x"), images = op.input("images");
  require_type(images.type(), boxes.dtype(), {any_size, 3}, "the images' sizes");
  require(boxes.rank() >= 2, "the boxes cannot be {}", boxes.type());
  Value last =
      unary(Unary::round, gather(images, op.graph().ints({1, 0, 1, 0}), 1) / slice(images, 1, 2, 3)) - 1;
  last = apply_op(SequenceRepeat{}, {last, {}, lengths_of(row_offsets(op, "x"))});
  while (last.rank() < boxes.rank()) last = unsqueeze(last, {1});
  op.set(unary(Unary::relu, binary(Binary::minimum, boxes, last)));
}

// EAST's geometry map, at a quarter of the picture's size: channels hold distances in x and in y by turns.
void translate_polygon_box_transform(Site& op) {
  const Value x = op.input("x");
  const Value cells = squeeze(cells_of(x), {2});
  const Value axes = binary(Binary::remainder, iota(size_along(x, 1)), op.graph().scalar(DType::i64, 2));
  op.set(cast(move_axis(gather(cells, axes, 2), 2, 0), x.dtype()) * 4 - x);
}

void translate_yolo_box(Site& op) {
  YoloBox decode{.anchors = op.ints("anchors"),
                 .classes = op.integer("class_num", 1),
                 .stride = op.integer("downsample_ratio", 32),
                 .threshold = static_cast<float>(op.number("conf_thresh", 0.01)),
                 .reach = static_cast<float>(op.number("scale_x_y", 1)),
                 .clip = op.flag("clip_bbox", true)};
  if (op.flag("iou_aware")) decode.overlap_share = static_cast<float>(op.number("iou_aware_factor", 0.5));
  const Values results =
      apply_all(decode, {channels_last(op.input("x")), cast(op.input("sizes"), DType::i32)});
  op.set(0, results[0]);
  op.set(1, results[1]);
}

}  // namespace

Rules anchor_rules() {
  return {
      {"prior_box", "prior_box", "x=Input image=Image -> Boxes Variances", translate_prior_box},
      {"density_prior_box", "", "x=Input image=Image -> Boxes Variances", translate_density_prior_box},
      {"anchor_generator", "anchor_generator", "x=Input -> Anchors Variances", translate_anchor_generator},
      {"box_coder", "box_coder", "priors=PriorBox variances=PriorBoxVar targets=TargetBox -> OutputBox",
       translate_box_coder},
      {"box_clip", "box_clip", "x=Input images=ImInfo -> Output", translate_box_clip},
      {"polygon_box_transform", "", "x=Input -> Output", translate_polygon_box_transform},
      {"yolo_box", "yolo_box", "x=X sizes=ImgSize ; iou_aware_factor -> Boxes Scores", translate_yolo_box},
  };
}

}  // namespace sampan::formats
