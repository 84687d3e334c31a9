// From scores or raw predictions to sequences of labels.
#include "formats/translate/offsets.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/sequence/decode.h"
#include "ops/sequence/rows.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Value flat_ints(Value x) { return flatten(cast(x, DType::i64), 0, -1); }

// The first two rows of the transitions are the scores for starting and for stopping. Given the true labels,
// the op says which were found.
void translate_crf_decoding(Site& op) {
  const Value scores = op.input("scores"), table = op.input("transitions");
  const bool padded = op.has("lengths");
  require_rank(scores.type(), padded ? 3 : 2, "the emissions");
  const Value extents = padded ? flat_ints(op.input("lengths")) : row_offsets(op, "scores");
  Value path = apply_op(
      Viterbi{}, {scores, slice(table, 0, 2, max_size), pick(table, 0, 0), pick(table, 0, 1), extents});
  if (op.has("labels")) {
    path = binary(Binary::equal, path, reshape(cast(op.input("labels"), DType::i64), shape_of(path)));
    if (padded) path = binary(Binary::bitwise_and, path, sequence_mask(extents, size_along(path, 1)));
    path = cast(path, DType::i64);
  }
  op.set(padded ? path : unsqueeze(path, {1}));
}

// With the tags, the last row of the transitions scores the start and the row before it the stop.
void translate_viterbi_decode(Site& op) {
  const Value table = op.input("transitions"), lengths = flat_ints(op.input("lengths"));
  const bool tagged = op.flag("include_bos_eos_tag", true);
  require_rank(op.input("scores").type(), 3, "the emissions");
  const Values results =
      apply_all(Viterbi{}, {op.input("scores"), table, tagged ? pick(table, 0, -1) : Value{},
                            tagged ? pick(table, 0, -2) : Value{}, lengths});
  op.set(0, results[1]);
  op.set(1,
         apply_op(Slice{{1}}, {results[0], op.graph().ints({0}), reduce(Reduce::max, lengths, {0}, true)}));
}

void translate_ctc_align(Site& op) {
  const Value x = op.input("x");
  const CtcCollapse collapse{op.integer("blank", 0), op.flag("merge_repeated", true), !op.has("lengths")};
  if (!op.has("lengths")) {
    const Values results = apply_all(collapse, {flat_ints(x), row_offsets(op, "x")});
    op.set(cast(unsqueeze(results[0], {1}), x.dtype()));
    op.set_lod(0, {results[1]});
    return;
  }
  const Value lengths = flat_ints(op.input("lengths"));
  const Values results =
      apply_all(collapse, {flat_ints(apply_op(SequenceUnpad{}, {x, lengths})), offsets_of(lengths)});
  const Value filler = op.scalar_value("padding_value", DType::i64, 0);
  op.set(0, cast(apply_op(SequencePad{}, {results[0], results[1], filler, size_along(x, 1)}), x.dtype()));
  op.set(1, cast(unsqueeze(lengths_of(results[1]), {1}), x.dtype()));
}

void translate_gather_tree(Site& op) {
  const Value labels = op.input("labels");
  op.set(cast(apply_op(GatherTree{}, {cast(labels, DType::i64), cast(op.input("parents"), DType::i64)}),
              labels.dtype()));
}

void translate_beam_search(Site& op) {
  const Values levels = op.lod("scores");
  const int64_t level = op.integer("level", 0);
  require(level >= 0 && level < std::ssize(levels), "the scores have no LoD level {}", level);
  Value sentences = levels[level];  // An outer level counts the sequences of the next, not rows.
  for (size_t inner = level + 1; inner < levels.size(); ++inner)
    sentences = gather(levels[inner], sentences, 0);

  const auto as_matrix = [](Value x) { return x.rank() == 1 ? unsqueeze(x, {1}) : flatten(x, 1, -1); };
  const Value last_totals = flatten(op.input("last_scores"), 0, -1);
  Value totals = as_matrix(op.input("scores"));
  if (!op.flag("is_accumulated", true)) totals = unsqueeze(last_totals, {1}) + unary(Unary::log, totals);
  const Values results =
      apply_all(BeamStep{op.integer("beam_size"), op.integer("end_id")},
                {flat_ints(op.input("last_labels")), last_totals,
                 op.has("labels") ? as_matrix(op.input("labels")) : Value{}, totals, sentences});
  for (int i = 0; i < 2; ++i) {
    op.set(i, unsqueeze(results[i], {1}));
    op.set_lod(i, {sentences, results[2]});
  }
  op.set(2, cast(sequence_of_each_row(results[2]), DType::i32));
  op.set_lod(2, {});
}

}  // namespace

Rules decoding_rules() {
  return {
      {"crf_decoding", "crf_decoding",
       "scores=Emission transitions=Transition labels=Label lengths=Length -> ViterbiPath",
       translate_crf_decoding},
      {"viterbi_decode", "viterbi_decode",
       "scores=Input transitions=Transition lengths=Length -> Scores Path", translate_viterbi_decode},
      {"ctc_align", "ctc_align", "x=Input lengths=InputLength ; padding_value -> Output OutputLength",
       translate_ctc_align},
      {"gather_tree", "gather_tree", "labels=Ids parents=Parents", translate_gather_tree},
      {"beam_search", "beam_search",
       "last_labels=pre_ids last_scores=pre_scores labels=ids scores -> selected_ids selected_scores "
       "parent_idx",
       translate_beam_search},
  };
}

}  // namespace sampan::formats
