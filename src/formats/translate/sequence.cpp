// The old ops on packed sequences.
#include "formats/translate/offsets.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/sequence/matching.h"
#include "ops/sequence/rows.h"
#include "ops/sequence/summary.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

// Sets an output from an op's rows and offsets.
void set_sequences(Site& op, const Values& results, bool with_offsets = true, int output = 0) {
  op.set(output, results[0]);
  op.set_lod(output, with_offsets ? Values{results[1]} : Values{});
}

// Absent if the input has no LoD.
Value only_level(const Site& op, std::string_view name) {
  const Values levels = op.lod(name);
  require<UnsupportedError>(levels.size() <= 1, "input {} may have one level of LoD, not {}", name,
                            levels.size());
  return levels.empty() ? Value{} : levels[0];
}

void translate_lod_reset(Site& op) {
  op.set(op.input("x"));
  if (op.has("y") && !op.lod("y").empty()) return op.set_lod(0, op.lod("y"));
  Values levels = op.flag("append") ? op.lod("x") : Values{};
  levels.push_back(op.has("y") ? flatten(cast(op.input("y"), DType::i64), 0, -1)
                               : op.ints_value("target_lod"));
  op.set_lod(0, levels);
}

void translate_sequence_mask(Site& op) {
  const Value lengths = op.input("x");
  Value steps = op.scalar_value("steps", DType::i64, -1);
  if (steps.type().scalar().value_or(-1) < 0) {
    const Value longest = cast(reduce(Reduce::max, reshape(lengths, Ints{-1}), {0}, false), DType::i64);
    steps = where(binary(Binary::less, steps, scalar_like(steps, 0)), longest, steps);
  }
  op.set(cast(sequence_mask(lengths, steps), op.dtype("out_dtype", DType::i64)));
}

void translate_sequence_pool(Site& op) {
  constexpr SequencePool::Kind kinds[] = {
      SequencePool::mean, SequencePool::sum,   SequencePool::sum_over_root_length,
      SequencePool::max,  SequencePool::first, SequencePool::last};
  const SequencePool pool{kinds[op.choice("pooltype", {"AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST"})],
                          op.number("pad_value", 0)};
  op.set(apply_op(pool, {op.input("x"), row_offsets(op, "x")}));
  Values levels = op.lod("x");
  levels.pop_back();
  op.set_lod(0, levels);
}

void translate_sequence_softmax(Site& op) { op.set(sequence_softmax(op.input("x"), row_offsets(op, "x"))); }

void translate_sequence_reverse(Site& op) {
  op.set(apply_op(SequenceReverse{}, {op.input("x"), row_offsets(op, "x")}));
}

void translate_sequence_concat(Site& op) {
  Values inputs;
  for (const Value x : op.list("x")) {
    inputs.insert(inputs.end(), {x, row_offsets(op, "x", static_cast<int>(inputs.size() / 2))});
  }
  set_sequences(op, apply_all(SequenceConcat{}, inputs));
}

void translate_sequence_expand(Site& op) {
  const Values levels = op.lod("y");
  const int64_t level = op.integer("ref_level", -1);
  require(!levels.empty() && level >= -1 && level < std::ssize(levels), "input y has no LoD level {}", level);
  const Value offsets = only_level(op, "x"), times = lengths_of(level < 0 ? levels.back() : levels[level]);
  set_sequences(op, apply_all(SequenceRepeat{}, {op.input("x"), offsets, times}), static_cast<bool>(offsets));
}

void translate_sequence_expand_as(Site& op) {
  const Value offsets = row_offsets(op, "y");
  set_sequences(op, {apply_op(SequenceRepeat{}, {op.input("x"), {}, lengths_of(offsets)}), offsets});
}

void translate_sequence_pad(Site& op) {
  const Value offsets = row_offsets(op, "x");
  op.set(0, apply_op(SequencePad{}, {op.input("x"), offsets, op.input("filler"),
                                     op.scalar_value("padded_length", DType::i64, -1)}));
  op.set(1, lengths_of(offsets));
  for (int i = 0; i < 2; ++i) op.set_lod(i, {});
}

void translate_sequence_unpad(Site& op) {
  const Value lengths = flatten(cast(op.input("lengths"), DType::i64), 0, -1);
  const Value rows = apply_op(SequenceUnpad{}, {op.input("x"), lengths});
  set_sequences(op, {rows.rank() == 1 ? unsqueeze(rows, {1}) : rows, offsets_of(lengths)});
}

void translate_sequence_reshape(Site& op) {
  const Value x = op.input("x");
  require_rank(x.type(), 2, "the sequences");
  const int64_t new_width = op.integer("new_dim");
  require(new_width > 0, "new_dim must be positive, not {}", new_width);
  const Value elements = lengths_of(row_offsets(op, "x")) * size_along(x, 1),
              width = op.graph().ints({new_width});
  // A sequence that does not fill whole rows gets a length that `offsets_of` refuses.
  const Value lengths = where(binary(Binary::equal, elements / width * width, elements), elements / width,
                              scalar_like(width, -1));
  set_sequences(op, {reshape(x, {-1, new_width}), offsets_of(lengths)});
}

void translate_sequence_conv(Site& op) {
  require<UnsupportedError>(op.integer("stride", 1) == 1, "the context's stride must be 1");
  const Value windows =
      apply_op(SequenceWindows{op.integer("start", 0), op.integer("size")},
               {op.input("x"), row_offsets(op, "x"), op.flag("has_filler") ? op.input("filler") : Value{}});
  op.set(matmul(windows, op.input("filter")));
}

// A row for each window of each image. Given the images' real sizes, a batch of several keeps only the
// windows that lie within them.
void translate_im2sequence(Site& op) {
  const Ints taps = op.ints("kernels"), strides = op.ints("strides", {1, 1}),
             pads = op.ints("paddings", {0, 0, 0, 0});
  require(taps.size() == 2 && strides.size() == 2 && pads.size() == 4,
          "kernels {}, strides {} and paddings {} are not for two axes", taps, strides, pads);
  require_rank(op.input("x").type(), 4, "the images");
  Builder& graph = op.graph();
  Value x = apply_op(Pad{}, {op.input("x"), graph.ints({0, 0, 0, 0, pads[0], pads[2], pads[1], pads[3]})});
  for (const int axis : {1, 0})
    x = gather(x, window_places(size_along(x, axis + 2), taps[axis], strides[axis]), axis + 2);
  x = transpose(x, {0, 2, 4, 1, 3, 5});
  const Value rows = flatten(flatten(x, 3, 5), 0, 2), images = size_along(x, 0);
  if (!op.has("sizes"))
    return set_sequences(op, {rows, iota(images + 1) * (size_along(x, 1) * size_along(x, 2))});

  const Value divisors = graph.ints(op.ints("out_stride", {1, 1}));
  const Value sizes = (cast(op.input("sizes"), DType::i64) + divisors - 1) / divisors;
  const Value reach =
      sizes + graph.ints({pads[0], pads[1]}) + graph.ints({pads[2], pads[3]}) - graph.ints(taps);
  const Value windows = reach / graph.ints(strides) + 1;
  const auto within = [&](int axis) {
    return sequence_mask(slice(windows, 1, axis, axis + 1), size_along(x, axis + 1));
  };
  Value kept = binary(Binary::bitwise_and, transpose(within(0), {0, 2, 1}), within(1));
  kept = cast(binary(Binary::bitwise_or, kept, binary(Binary::equal, images, graph.ints({1}))), DType::i64);
  set_sequences(op, {apply_op(SequenceRepeat{}, {rows, {}, flatten(kept, 0, 2)}),
                     offsets_of(reduce(Reduce::sum, kept, {1, 2}, false))});
}

// 1 for each sequence that goes to the true side, then 1 for each that goes to the false side.
Values sides(const Site& op) {
  require<UnsupportedError>(op.integer("level", 0) == 0, "only level 0 can be split and merged");
  const Value chosen = cast(flatten(cast(op.input("mask"), DType::boolean), 0, -1), DType::i64);
  return {chosen, 1 - chosen};
}

void translate_split_lod_tensor(Site& op) {
  const Value offsets = only_level(op, "x");
  const Values chosen = sides(op);
  for (int i = 0; i < 2; ++i) {
    set_sequences(op, apply_all(SequenceRepeat{}, {op.input("x"), offsets, chosen[i]}),
                  static_cast<bool>(offsets), i);
  }
}

// Each side is given an empty sequence wherever the other has one, and the two are joined pair by pair.
void translate_merge_lod_tensor(Site& op) {
  const Values chosen = sides(op);
  Values inputs;
  bool has_offsets = false;
  for (int i = 0; i < 2; ++i) {
    const std::string_view side = i == 0 ? "if_true" : "if_false";
    const Value own = only_level(op, side), spread = offsets_of(chosen[i]);
    inputs.insert(inputs.end(), {op.input(side), own ? gather(own, spread, 0) : spread});
    has_offsets = has_offsets || own;
  }
  set_sequences(op, apply_all(SequenceConcat{}, inputs), has_offsets);
}

void translate_match_matrix_tensor(Site& op) {
  const Value x = op.input("x"), weight = op.input("weight");
  require_rank(weight.type(), 3, "the weight");
  const Value projected =
      reshape(matmul(x, flatten(weight, 1, 2)),
              concat({size_along(x, 0), size_along(weight, 1), size_along(weight, 2)}, 0));
  set_sequences(
      op, apply_all(MatchMaps{}, {projected, row_offsets(op, "x"), op.input("y"), row_offsets(op, "y")}));
  set_sequences(op, {unsqueeze(flatten(projected, 0, 2), {1})}, false, 1);
}

void translate_var_conv_2d(Site& op) {
  const Value filter =
      reshape(op.input("weight"), {op.integer("OutputChannel", 1), op.integer("InputChannel", 1),
                                   op.integer("KernelH", 1), op.integer("KernelW", 1)});
  const Values levels = op.lod("x");
  require(!levels.empty(), "input x has no sequence offsets (LoD)");
  set_sequences(op, apply_all(ConvolveMaps{op.integer("StrideH", 1), op.integer("StrideW", 1)},
                              {op.input("x"), levels[0], lengths_of(row_offsets(op, "rows")),
                               lengths_of(row_offsets(op, "columns")), filter}));
}

}  // namespace

Rules sequence_rules() {
  return {
      {"lod_reset", "", "x=X y=Y ; target_lod append", translate_lod_reset},
      {"sequence_mask", "sequence_mask", "x=X steps=MaxLenTensor|maxlen|max_len -> Y",
       translate_sequence_mask},
      {"sequence_pool", "sequence_pool", "x=X", translate_sequence_pool},
      {"sequence_softmax", "sequence_softmax", "x=X", translate_sequence_softmax},
      {"sequence_reverse", "", "x=X -> Y", translate_sequence_reverse},
      {"sequence_concat", "", "x=X", translate_sequence_concat},
      {"sequence_expand", "sequence_expand", "x=X y=Y", translate_sequence_expand},
      {"sequence_expand_as", "", "x=X y=Y", translate_sequence_expand_as},
      {"sequence_pad", "", "x=X filler=PadValue -> Out Length", translate_sequence_pad},
      {"sequence_unpad", "", "x=X lengths=Length", translate_sequence_unpad},
      {"sequence_reshape", "", "x=X", translate_sequence_reshape},
      {"sequence_conv", "sequence_conv",
       "x=X filler=PaddingData filter=Filter ; size=contextLength|context_length "
       "start=contextStart|context_start stride=contextStride|context_stride "
       "has_filler=paddingTrainable|padding_trainable",
       translate_sequence_conv},
      {"im2sequence", "im2sequence", "x=X sizes=Y ; out_stride", translate_im2sequence},
      {"split_lod_tensor", "", "x=X mask=Mask -> OutTrue OutFalse", translate_split_lod_tensor},
      {"merge_lod_tensor", "", "x=X mask=Mask if_true=InTrue if_false=InFalse", translate_merge_lod_tensor},
      {"match_matrix_tensor", "", "x=X y=Y weight=W ; dim_t -> Out Tmp", translate_match_matrix_tensor},
      {"var_conv_2d", "", "x=X rows=ROW columns=COLUMN weight=W", translate_var_conv_2d},
  };
}

}  // namespace sampan::formats
