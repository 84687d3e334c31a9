// Each op that can stand in a portable graph has a line here: its name in files, the most inputs that it
// takes, and its members. The section "Adding to the format" of docs/reference/sampan-format.md has the
// rules.
//
// Members and enumerators are stored by name, so their order in C++ is free. If one is added to a struct or
// renamed, this file stops compiling. Files must keep the old name of a renamed one, so write its line by
// hand:
//
//   stored<Chunk>("chunk", 1, [](Exchange& e, Chunk& op) { e.members("axis, count", op.axis, op.parts); })
//
// Attributes come from untrusted files: `infer` has to refuse any that `run` cannot take.
#include "formats/native/op_table.h"

#include "core/trimmed.h"
#include "graph/control.h"
#include "graph/failure.h"
#include "ops/detection/deformable.h"
#include "ops/detection/nms.h"
#include "ops/detection/proposals.h"
#include "ops/detection/regions.h"
#include "ops/detection/yolo_box.h"
#include "ops/fused/attention.h"
#include "ops/fused/resize_arg_max.h"
#include "ops/math/elementwise.h"
#include "ops/math/linalg.h"
#include "ops/math/matmul.h"
#include "ops/math/order.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/nn/best_class.h"
#include "ops/nn/conv.h"
#include "ops/nn/grid_sample.h"
#include "ops/nn/group_norm.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"
#include "ops/nn/response_norm.h"
#include "ops/nn/softmax.h"
#include "ops/sequence/decode.h"
#include "ops/sequence/matching.h"
#include "ops/sequence/offsets.h"
#include "ops/sequence/recurrent.h"
#include "ops/sequence/rows.h"
#include "ops/sequence/summary.h"
#include "ops/tensor/array.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

// Only a macro can use a list of words both as code and as text. Inside a derived struct, the words name the
// members. The structured binding does nothing, but it compiles only if no member is left out.
#define MEMBERS(Struct, ...)                                                              \
  [](Exchange& outer, Struct& whole) {                                                    \
    struct ByName : Struct {                                                              \
      void pass_to(Exchange& exchanger) { exchanger.members(#__VA_ARGS__, __VA_ARGS__); } \
    } copy{std::move(whole)};                                                             \
    copy.pass_to(outer);                                                                  \
    [[maybe_unused]] auto& [__VA_ARGS__] = whole = std::move(copy);                       \
  }
#define OP(Struct, name, inputs, ...) stored<Struct>(name, inputs, MEMBERS(Struct, __VA_ARGS__))
// A struct that is a member of ops.
#define PART(Struct, ...) \
  static void exchange(Exchange& e, Struct& part) { MEMBERS(Struct, __VA_ARGS__)(e, part); }
#define CHOICE(Enum, ...)                          \
  static void exchange(Exchange& e, Enum& value) { \
    using enum Enum;                               \
    e.choice(#__VA_ARGS__, {__VA_ARGS__}, value);  \
  }

namespace sampan::formats::native {

// clang-format off
CHOICE(Binary::Kind, add, subtract, multiply, divide, maximum, minimum, prelu, power, floor_divide, remainder, atan2,
       bitwise_and, bitwise_or, bitwise_xor, equal, not_equal, less, less_equal, greater, greater_equal)
CHOICE(Cumulate::Kind, sum, product, max, min, log_sum_exp)
CHOICE(GridSample::Mode, linear, nearest_even, nearest_away)
CHOICE(GridSample::Outside, zeros, border, reflection)
CHOICE(GroupRows::Order, ascending, first_seen, runs)
CHOICE(Pad::Mode, constant, reflect, replicate, circular)
CHOICE(Pool::Kind, max, average, average_padded)
CHOICE(Recurrent::Activation, identity, sigmoid, tanh, relu)
CHOICE(Recurrent::Cell, simple, gru, lstm)
CHOICE(Reduce::Kind, sum, mean, max, min, product)
CHOICE(Resize::Grid, corners, half_pixel, origin)
CHOICE(Resize::Mode, nearest, linear, cubic)
CHOICE(ScatterND::Merge, assign, add, multiply, max, min)
CHOICE(SequencePool::Kind, sum, mean, sum_over_root_length, max, first, last)
CHOICE(Unary::Kind, affine, relu, clamp, leaky_relu, hard_sigmoid, hard_swish, sigmoid, silu, gelu, gelu_tanh, tanh,
       erf, exp, sqrt, rsqrt, abs, negate, reciprocal, square, log, log1p, expm1, sin, cos, tan, asin, acos, atan,
       sinh, cosh, asinh, acosh, atanh, lgamma, floor, ceil, round, round_even, trunc, sign, bitwise_not)

PART(Bins, rows, columns, scale)
PART(Pool, kind, taps, window, ceil)
PART(Resize, mode, grid, steps_for_one)
PART(Shortlist, score_threshold, background, per_class, per_image)
PART(Suppression, threshold, decay, border)
// clang-format on

namespace {

constexpr int any = StoredOp::any_number;
constexpr auto as_part = [](Exchange& e, auto& op) { exchange(e, op); };
/// A node holds these beside its attributes.
constexpr auto only_blocks = [](Exchange&, auto&) {};

template <class T, class Members>
constexpr StoredOp stored(std::string_view name, int inputs, Members /*members*/) {
  if (!trimmed::keeps(T::name)) return {name};
  const auto make = [](Exchange& e) {
    T op{};
    Members{}(e, op);
    return Op(std::move(op));
  };
  const auto take = [](const Op& op, Exchange& e) {
    if (!op.as<T>()) return false;
    T copy = *op.as<T>();
    Members{}(e, copy);
    return true;
  };
  return {name, inputs, make, take};
}

/// An op with no attributes.
template <class T>
constexpr StoredOp plain(std::string_view name, int inputs) {
  static_assert(std::is_empty_v<T>, "the op has members: list them with OP");
  return stored<T>(name, inputs, [](Exchange&, T&) {});
}

// clang-format off
constexpr StoredOp table[] = {
    OP(AdaptivePool, "adaptive_pool", 1, largest, sizes),
    OP(ArgExtreme, "arg_extreme", 1, axis, largest, keep_axis),
    OP(ArrayJoin, "array_join", 2, axis, stacks),
    plain<ArrayRead>("array_read", 3),
    plain<ArraySlice>("array_slice", 4),
    plain<ArrayWrite>("array_write", 4),
    OP(fused::Attention, "attention", 4, scale),
    OP(BeamStep, "beam_step", 5, beams, end),
    OP(BestClass, "best_class", 1, softmax),
    OP(Binary, "binary", 2, kind),
    OP(Cast, "cast", 1, to),
    plain<Cholesky>("cholesky", 1),
    OP(Chunk, "chunk", 1, axis, count, index),
    OP(CollectProposals, "collect_proposals", 4, kept),
    OP(Concat, "concat", any, axis),
    OP(Conv, "conv", 2, window, groups),
    OP(ConvTranspose, "conv_transpose", 3, window, groups, extra),
    OP(ConvolveMaps, "convolve_maps", 5, stride_down, stride_across),
    OP(CtcCollapse, "ctc_collapse", 2, blank, merge_repeats, placeholder),
    OP(Cumulate, "cumulate", 1, kind, axis, exclusive),
    OP(DeformedWindows, "deformed_windows", 3, down, across, rows, columns, groups, shift_groups),
    OP(Dequantize, "dequantize", 3, axis),
    OP(DistributeProposals, "distribute_proposals", 2, first_level, last_level, reference_level, reference_size, border),
    plain<Expand>("expand", 2),
    OP(Failure, "failure", 0, message, types),
    OP(Flatten, "flatten", 1, first, last),
    OP(FractionalMaxPool, "fractional_max_pool", 1, sizes, taps, phase),
    OP(Gather, "gather", 2, axis, wraps),
    plain<GatherND>("gather_nd", 2),
    plain<GatherTree>("gather_tree", 2),
    OP(GenerateProposals, "generate_proposals", 5, considered, kept, min_size, suppression, scaled),
    OP(GridSample, "grid_sample", 2, mode, outside, align_corners),
    OP(GroupNorm, "group_norm", 3, groups, epsilon),
    OP(GroupRows, "group_rows", 1, order),
    stored<If>("if", any, only_blocks),
    OP(LayerNorm, "layer_norm", 3, epsilon),
    plain<MatchMaps>("match_maps", 4),
    OP(MatMul, "matmul", 2, transpose_a, transpose_b),
    OP(MatrixNms, "matrix_nms", 2, shortlist, border, final_threshold, gaussian),
    OP(MaxPoolPlaces, "max_pool_places", 1, pool, adaptive),
    OP(MulticlassNms, "multiclass_nms", 3, shortlist, suppression, placeholder),
    OP(Nms, "nms", 1, threshold),
    plain<NonZero>("nonzero", 1),
    plain<OffsetsOf>("offsets_of", 1),
    OP(Pad, "pad", 2, mode, value),
    plain<Pivots>("pivots", 1),
    stored<Pool>("pool", 1, as_part),
    OP(PositionRoiPool, "position_roi_pool", 3, bins),
    OP(Quantize, "quantize", 3, axis, low, high, to_even),
    plain<QuantizeRows>("quantize_rows", 1),
    OP(Random, "random", 1, dtype, normal, seed),
    plain<Range>("range", 3),
    OP(Recurrent, "recurrent", 7, cell, reverse, gate, candidate, squash, reset_first, gate_admits),
    OP(Reduce, "reduce", 1, kind, axes, keep_axes),
    plain<Reshape>("reshape", 2),
    stored<Resize>("resize", 3, as_part),
    OP(ResponseNorm, "response_norm", 1, size, leans_back, alpha, beta, k),
    OP(fused::ResizeArgMax, "resize_arg_max", 3, resize, dtype),
    OP(RetinaDetections, "retina_detections", any, score_threshold, per_level, per_image, suppression),
    OP(RoiAlign, "roi_align", 3, bins, samples, aligned),
    OP(RoiPool, "roi_pool", 3, bins),
    OP(ScatterND, "scatter_nd", 3, merge),
    OP(SearchSorted, "search_sorted", 2, after),
    plain<SequenceConcat>("sequence_concat", any),
    plain<SequencePad>("sequence_pad", 4),
    OP(SequencePool, "sequence_pool", 2, kind, filler),
    plain<SequenceRepeat>("sequence_repeat", 3),
    plain<SequenceReverse>("sequence_reverse", 2),
    plain<SequenceUnpad>("sequence_unpad", 2),
    OP(SequenceWindows, "sequence_windows", 3, start, size),
    OP(SetSlice, "set_slice", 5, axes),
    plain<ShapeOf>("shape", 1),
    OP(Slice, "slice", 4, axes),
    OP(SmoothResize, "smooth_resize", 3, resize),
    plain<Softmax>("softmax", 1),
    plain<Solve>("solve", 2),
    OP(Squeeze, "squeeze", 1, axes),
    OP(TakeAlong, "take_along", 2, axis),
    OP(TopK, "top_k", 2, axis, largest),
    OP(Transpose, "transpose", 1, order),
    OP(Unary, "unary", 1, kind, a, b),
    OP(Unsqueeze, "unsqueeze", 1, axes),
    plain<Viterbi>("viterbi", 5),
    plain<Where>("where", 3),
    stored<While>("while", any, only_blocks),
    OP(YoloBox, "yolo_box", 2, anchors, classes, stride, threshold, reach, clip, overlap_share),
};
// clang-format on

}  // namespace

std::span<const StoredOp> stored_ops() { return table; }

}  // namespace sampan::formats::native
