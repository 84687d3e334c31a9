// Ops that show the same elements in another shape or order.
#include <algorithm>

#include "formats/import/site.h"
#include "ops/infer.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

void translate_reshape(Site& op) { op.set(reshape(op.input("x"), op.ints_value("shape"))); }

void translate_transpose(Site& op) {
  const Value x = op.input("x");
  Ints order = op.ints("perm");
  for (int64_t& axis : order) axis = wrap_axis(axis, x.rank());
  op.set(transpose(x, order));
}

void translate_flatten(Site& op) {
  const Value x = op.input("x");
  if (x.rank() == 0) return op.set(unsqueeze(x, {0}));
  op.set(flatten(x, wrap_axis(op.integer("start_axis", 1), x.rank()),
                 wrap_axis(op.integer("stop_axis", 1), x.rank())));
}

void translate_flatten_to_matrix(Site& op) {
  const Value x = op.input("x");
  const int64_t axis = op.integer("axis", 1);
  require(axis >= 0 && axis <= x.rank(), "axis {} is out of range for {}", axis, x.type());
  if (axis == 0 || axis == x.rank()) return op.set(reshape(x, axis == 0 ? Ints{1, -1} : Ints{-1, 1}));
  op.set(flatten(flatten(x, static_cast<int>(axis), x.rank() - 1), 0, static_cast<int>(axis) - 1));
}

/// Paddle keeps a listed axis whose size is not 1. A rank must be known at load, so where a size is not, the
/// declared shapes decide.
void translate_squeeze(Site& op) {
  const Value x = op.input("x");
  const Ints listed = op.ints("axes", {});
  if (x.rank() == 0) return op.set(x);
  const Shape& shape = x.shape();
  const std::optional<Type> hint = op.state().importer.declared(op.state().variables("x")[0]),
                            result = op.declared();
  const Ints candidates = sorted_axes(listed, x.rank());

  Ints axes, doubtful, open;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!listed.empty() && !std::ranges::binary_search(candidates, axis)) continue;
    if (shape[axis] == 1 || shape[axis] < 0) open.push_back(axis);
    const int64_t size =
        shape[axis] < 0 && hint && hint->rank() == x.rank() ? hint->shape[axis] : shape[axis];
    if (size == 1) axes.push_back(axis);
    if (size < 0) doubtful.push_back(axis);
  }
  const bool declared_as_kept = result && result->rank() == x.rank() - std::ssize(axes);
  if (!listed.empty() && !declared_as_kept) axes.insert(axes.end(), doubtful.begin(), doubtful.end());
  std::ranges::sort(axes);
  const Value y = apply_op(Squeeze{axes}, {x});
  if (!x.type().is_sized()) op.state().importer.note_guessed_squeeze(y, x, open);
  op.set(y);
}

/// Each axis is counted in the tensor that the earlier ones have made.
void translate_unsqueeze(Site& op) {
  const Value x = op.input("x");
  const Ints listed = op.ints("axes", {});
  require(x.rank() + std::ssize(listed) <= Shape::max_rank, "a tensor has at most {} axes", Shape::max_rank);
  Ints axes;
  for (const int64_t axis : listed) {
    const int place = wrap_axis(axis, x.rank() + static_cast<int>(axes.size()) + 1);
    for (int64_t& earlier : axes) earlier += earlier >= place ? 1 : 0;
    axes.push_back(place);
  }
  op.set(unsqueeze(x, axes));
}

void translate_expand(Site& op) { op.set(expand(op.input("x"), op.ints_value("shape"))); }

void translate_expand_as(Site& op) {
  const Value like = op.optional("y");
  op.set(expand(op.input("x"), like ? shape_of(like) : op.ints_value("target_shape")));
}

}  // namespace

Rules shaping_rules() {
  return {
      {"reshape2 reshape", "reshape", "x=X shape=ShapeTensor|Shape", translate_reshape},
      {"transpose2 transpose", "transpose", "x=X ; perm=axis data_format", translate_transpose},
      {"flatten_contiguous_range", "flatten", "x=X ; start_axis stop_axis", translate_flatten},
      {"flatten2 flatten", "", "x=X", translate_flatten_to_matrix},
      {"squeeze2 squeeze", "squeeze", "x=X axes=axis", translate_squeeze},
      {"unsqueeze2 unsqueeze", "unsqueeze", "x=X axes=AxesTensorList|AxesTensor|axis", translate_unsqueeze},
      {"expand_v2", "expand", "x=X shape=Shape|expand_shapes_tensor", translate_expand},
      {"expand_as_v2", "expand_as", "x=X y=Y|target_tensor ; target_shape", translate_expand_as},
  };
}

}  // namespace sampan::formats
