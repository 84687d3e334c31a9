// Each op that can stand in a portable graph has a line here: its name in files, the most inputs that it
// takes, and a name for each member of its struct, in order. A struct that gains a member stops this file
// from compiling until the member has a name.
//
// Files outlive releases. So nothing here is ever renamed or removed, and no default or meaning changes; a
// new member's default must mean what its absence did. Attributes come from untrusted files: `infer` has to
// refuse any that `run` cannot take.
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

// Only a macro can use a list of words both as code and as text.
#define MEMBERS(...)                      \
  [](Exchange& e, auto& op) {             \
    auto& [__VA_ARGS__] = op;             \
    e.members(#__VA_ARGS__, __VA_ARGS__); \
  }
#define PART(Struct, ...) \
  static void exchange(Exchange& outer, Struct& part) { MEMBERS(__VA_ARGS__)(outer, part); }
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
constexpr auto no_members = []<class T>(Exchange&, T&) { static_assert(std::is_empty_v<T>); };
/// A node holds these beside its attributes.
constexpr auto only_blocks = [](Exchange&, auto&) {};

template <class T, class Members = decltype(no_members)>
constexpr StoredOp stored(std::string_view name, int inputs, Members /*members*/ = {}) {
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

// clang-format off
constexpr StoredOp table[] = {
    stored<AdaptivePool>("adaptive_pool", 1, MEMBERS(largest, sizes)),
    stored<ArgExtreme>("arg_extreme", 1, MEMBERS(axis, largest, keep_axis)),
    stored<ArrayJoin>("array_join", 2, MEMBERS(axis, stacks)),
    stored<ArrayRead>("array_read", 3),
    stored<ArraySlice>("array_slice", 4),
    stored<ArrayWrite>("array_write", 4),
    stored<fused::Attention>("attention", 4, MEMBERS(scale)),
    stored<BeamStep>("beam_step", 5, MEMBERS(beams, end)),
    stored<BestClass>("best_class", 1, MEMBERS(softmax)),
    stored<Binary>("binary", 2, MEMBERS(kind)),
    stored<Cast>("cast", 1, MEMBERS(to)),
    stored<Cholesky>("cholesky", 1),
    stored<Chunk>("chunk", 1, MEMBERS(axis, count, index)),
    stored<CollectProposals>("collect_proposals", 4, MEMBERS(kept)),
    stored<Concat>("concat", any, MEMBERS(axis)),
    stored<Conv>("conv", 2, MEMBERS(window, groups)),
    stored<ConvTranspose>("conv_transpose", 3, MEMBERS(window, groups, extra)),
    stored<ConvolveMaps>("convolve_maps", 5, MEMBERS(stride_down, stride_across)),
    stored<CtcCollapse>("ctc_collapse", 2, MEMBERS(blank, merge_repeats, placeholder)),
    stored<Cumulate>("cumulate", 1, MEMBERS(kind, axis, exclusive)),
    stored<DeformedWindows>("deformed_windows", 3, MEMBERS(down, across, rows, columns, groups, shift_groups)),
    stored<Dequantize>("dequantize", 3, MEMBERS(axis)),
    stored<DistributeProposals>("distribute_proposals", 2, MEMBERS(first_level, last_level, reference_level, reference_size, border)),
    stored<Expand>("expand", 2),
    stored<Failure>("failure", 0, MEMBERS(message, types)),
    stored<Flatten>("flatten", 1, MEMBERS(first, last)),
    stored<FractionalMaxPool>("fractional_max_pool", 1, MEMBERS(sizes, taps, phase)),
    stored<Gather>("gather", 2, MEMBERS(axis, wraps)),
    stored<GatherND>("gather_nd", 2),
    stored<GatherTree>("gather_tree", 2),
    stored<GenerateProposals>("generate_proposals", 5, MEMBERS(considered, kept, min_size, suppression, scaled)),
    stored<GridSample>("grid_sample", 2, MEMBERS(mode, outside, align_corners)),
    stored<GroupNorm>("group_norm", 3, MEMBERS(groups, epsilon)),
    stored<GroupRows>("group_rows", 1, MEMBERS(order)),
    stored<If>("if", any, only_blocks),
    stored<LayerNorm>("layer_norm", 3, MEMBERS(epsilon)),
    stored<MatchMaps>("match_maps", 4),
    stored<MatMul>("matmul", 2, MEMBERS(transpose_a, transpose_b)),
    stored<MatrixNms>("matrix_nms", 2, MEMBERS(shortlist, border, final_threshold, gaussian)),
    stored<MaxPoolPlaces>("max_pool_places", 1, MEMBERS(pool, adaptive)),
    stored<MulticlassNms>("multiclass_nms", 3, MEMBERS(shortlist, suppression, placeholder)),
    stored<Nms>("nms", 1, MEMBERS(threshold)),
    stored<NonZero>("nonzero", 1),
    stored<OffsetsOf>("offsets_of", 1),
    stored<Pad>("pad", 2, MEMBERS(mode, value)),
    stored<Pivots>("pivots", 1),
    stored<Pool>("pool", 1, as_part),
    stored<PositionRoiPool>("position_roi_pool", 3, MEMBERS(bins)),
    stored<Quantize>("quantize", 3, MEMBERS(axis, low, high, to_even)),
    stored<QuantizeRows>("quantize_rows", 1),
    stored<Random>("random", 1, MEMBERS(dtype, normal, seed)),
    stored<Range>("range", 3),
    stored<Recurrent>("recurrent", 7, MEMBERS(cell, reverse, gate, candidate, squash, reset_first, gate_admits)),
    stored<Reduce>("reduce", 1, MEMBERS(kind, axes, keep_axes)),
    stored<Reshape>("reshape", 2),
    stored<Resize>("resize", 3, as_part),
    stored<ResponseNorm>("response_norm", 1, MEMBERS(size, leans_back, alpha, beta, k)),
    stored<fused::ResizeArgMax>("resize_arg_max", 3, MEMBERS(resize, dtype)),
    stored<RetinaDetections>("retina_detections", any, MEMBERS(score_threshold, per_level, per_image, suppression)),
    stored<RoiAlign>("roi_align", 3, MEMBERS(bins, samples, aligned)),
    stored<RoiPool>("roi_pool", 3, MEMBERS(bins)),
    stored<ScatterND>("scatter_nd", 3, MEMBERS(merge)),
    stored<SearchSorted>("search_sorted", 2, MEMBERS(after)),
    stored<SequenceConcat>("sequence_concat", any),
    stored<SequencePad>("sequence_pad", 4),
    stored<SequencePool>("sequence_pool", 2, MEMBERS(kind, filler)),
    stored<SequenceRepeat>("sequence_repeat", 3),
    stored<SequenceReverse>("sequence_reverse", 2),
    stored<SequenceUnpad>("sequence_unpad", 2),
    stored<SequenceWindows>("sequence_windows", 3, MEMBERS(start, size)),
    stored<SetSlice>("set_slice", 5, MEMBERS(axes)),
    stored<ShapeOf>("shape", 1),
    stored<Slice>("slice", 4, MEMBERS(axes)),
    stored<SmoothResize>("smooth_resize", 3, MEMBERS(resize)),
    stored<Softmax>("softmax", 1),
    stored<Solve>("solve", 2),
    stored<Squeeze>("squeeze", 1, MEMBERS(axes)),
    stored<TakeAlong>("take_along", 2, MEMBERS(axis)),
    stored<TopK>("top_k", 2, MEMBERS(axis, largest)),
    stored<Transpose>("transpose", 1, MEMBERS(order)),
    stored<Unary>("unary", 1, MEMBERS(kind, a, b)),
    stored<Unsqueeze>("unsqueeze", 1, MEMBERS(axes)),
    stored<Viterbi>("viterbi", 5),
    stored<Where>("where", 3),
    stored<While>("while", any, only_blocks),
    stored<YoloBox>("yolo_box", 2, MEMBERS(anchors, classes, stride, threshold, reach, clip, overlap_share)),
};
// clang-format on

}  // namespace

std::span<const StoredOp> stored_ops() { return table; }

}  // namespace sampan::formats::native
