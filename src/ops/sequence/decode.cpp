#include "ops/sequence/decode.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "ops/infer.h"

namespace sampan {
namespace {

const float* floats_or_null(const Call& call, int input) {
  return call.has(input) ? call.input(input).data<float>() : nullptr;
}

// next[j] = max over i of totals[i] + transitions[i][j]; from[j] is the first i that gives it.
void advance(const float* totals, const float* transitions, int32_t labels, float* next, int32_t* from) {
  for (int32_t j = 0; j < labels; ++j) next[j] = totals[0] + transitions[j];
  std::fill_n(from, labels, 0);
  for (int32_t i = 1; i < labels; ++i) {
    transitions += labels;
    for (int32_t j = 0; j < labels; ++j) {
      const float total = totals[i] + transitions[j];
      from[j] = total > next[j] ? i : from[j];
      next[j] = std::max(next[j], total);
    }
  }
}

struct Candidate {
  float total;
  int64_t prefix, label;
};

// Of equal totals, the later prefix wins.
bool is_better(const Candidate& a, const Candidate& b) {
  return std::tie(a.total, a.prefix) > std::tie(b.total, b.prefix);
}

}  // namespace

Types Viterbi::infer(Inputs in) const {
  const Shape& shape = in[0].shape;
  require(in[0].dtype == DType::f32 && (shape.rank() == 2 || shape.rank() == 3) && shape.back() != 0,
          "the scores must be float32 [rows, labels] or [sequences, steps, labels], not {}", in[0]);
  require_type(in[1], DType::f32, {shape.back(), shape.back()}, "the transitions");
  if (in.has(2)) require_type(in[2], DType::f32, {shape.back()}, "the start scores");
  if (in.has(3)) require_type(in[3], DType::f32, {shape.back()}, "the stop scores");
  if (shape.rank() == 2) return {{DType::i64, {shape[0]}}, {DType::f32, {count_sequences(in[4])}}};
  if (in.has(4)) require_type(in[4], DType::i64, {shape[0]}, "the lengths");
  return {{DType::i64, {shape[0], shape[1]}}, {DType::f32, {shape[0]}}};
}

void Viterbi::run(const Call& call) const {
  const Shape& shape = call.input(0).shape();
  const bool packed = shape.rank() == 2;
  const Sequences sequences =
      packed ? Sequences::packed(call.input(4), shape[0])
             : Sequences::padded(shape[0], shape[1], call.has(4) ? &call.input(4) : nullptr);
  const auto labels = static_cast<int32_t>(shape.back());  // the transitions' size bounds it
  const float *starts = floats_or_null(call, 2), *stops = floats_or_null(call, 3);
  const Tensor trail = call.context().temporary(DType::i32, {sequences.longest(), labels});
  float* totals = call.context().scratch(2 * shape.back());
  float* next = totals + labels;
  int64_t* path = call.output(0).data<int64_t>();
  std::fill_n(path, call.output(0).count(), 0);

  for (int64_t i = 0; i < sequences.count(); ++i) {
    const int64_t length = sequences.length(i);
    float& best_total = call.output(1).data<float>()[i];
    best_total = 0;
    // As in Paddle, a padded sequence of length 0 is scored by its first step.
    if (length == 0 && (packed || shape[1] == 0)) continue;
    const float* scores = call.input(0).data<float>() + sequences.row(i) * labels;
    for (int32_t j = 0; j < labels; ++j) totals[j] = scores[j] + (starts ? starts[j] : 0);
    for (int64_t step = 1; step < length; ++step) {
      call.context().check_interrupt();
      advance(totals, call.input(1).data<float>(), labels, next, trail.data<int32_t>() + step * labels);
      for (int32_t j = 0; j < labels; ++j) totals[j] = next[j] + scores[step * labels + j];
    }
    if (stops && length > 0) std::transform(totals, totals + labels, stops, totals, std::plus());
    int64_t label = std::max_element(totals, totals + labels) - totals;
    best_total = totals[label];
    for (int64_t step = length - 1; step >= 0; --step) {
      path[sequences.row(i, step)] = label;
      if (step > 0) label = trail.data<int32_t>()[step * labels + label];
    }
  }
}

Types CtcCollapse::infer(Inputs in) const {
  require_type(in[0], DType::i64, {any_size}, "the labels");
  return {{DType::i64, {Shape::dynamic}}, offsets_type(count_sequences(in[1]))};
}

void CtcCollapse::run(const Call& call) const {
  const Sequences sequences = Sequences::packed(call.input(1), call.input(0).count());
  int64_t* offsets = call.output(1).data<int64_t>();
  Ints kept;
  offsets[0] = 0;
  for (int64_t i = 0; i < sequences.count(); ++i) {
    const int64_t* labels = call.input(0).data<int64_t>() + sequences.row(i);
    for (int64_t step = 0; step < sequences.length(i); ++step) {
      const bool repeat = merge_repeats && step > 0 && labels[step] == labels[step - 1];
      if (!repeat && labels[step] != blank) kept.push_back(labels[step]);
    }
    offsets[i + 1] = std::ssize(kept);
  }
  if (kept.empty() && placeholder) kept.push_back(-1);
  std::copy(kept.begin(), kept.end(), call.allocate(0, DType::i64, {std::ssize(kept)}).data<int64_t>());
}

Types GatherTree::infer(Inputs in) const {
  require_type(in[0], DType::i64, {any_size, any_size, any_size}, "the labels");
  require_type(in[1], DType::i64, in[0].shape, "the parents");
  return {{DType::i64, in[0].shape}};
}

void GatherTree::run(const Call& call) const {
  const Shape& shape = call.input(0).shape();
  const int64_t *labels = call.input(0).data<int64_t>(), *parents = call.input(1).data<int64_t>();
  const int64_t beams = shape[2], per_step = shape[1] * beams;
  int64_t* paths = call.output().data<int64_t>();
  for (int64_t last = 0; last < per_step; ++last) {
    const int64_t first_beam = last - last % beams;
    int64_t beam = last % beams;
    for (int64_t at = (shape[0] - 1) * per_step; at >= 0; at -= per_step) {
      require(beam >= 0 && beam < beams, "parent {} is not one of {} beams", beam, beams);
      paths[at + last] = labels[at + first_beam + beam];
      beam = parents[at + first_beam + beam];
    }
  }
}

Types BeamStep::infer(Inputs in) const {
  require(beams >= 1, "the number of beams must be positive, not {}", beams);
  require_type(in[3], DType::f32, {any_size, any_size}, "the candidates' scores");
  const int64_t prefixes = in[3].shape[0];
  require_type(in[0], DType::i64, {prefixes}, "the last labels");
  require_type(in[1], DType::f32, {prefixes}, "the last scores");
  if (in.has(2)) require_type(in[2], DType::i64, in[3].shape, "the candidates' labels");
  count_sequences(in[4]);
  return {{DType::i64, {Shape::dynamic}}, {DType::f32, {Shape::dynamic}}, offsets_type(prefixes)};
}

void BeamStep::run(const Call& call) const {
  const int64_t prefixes = call.input(3).shape()[0], width = call.input(3).shape()[1];
  const Sequences sentences = Sequences::packed(call.input(4), prefixes);
  const int64_t* last = call.input(0).data<int64_t>();
  const int64_t* labels = call.has(2) ? call.input(2).data<int64_t>() : nullptr;
  const float *last_totals = call.input(1).data<float>(), *totals = call.input(3).data<float>();

  std::vector<Candidate> kept, best;
  const auto offer = [&](const Candidate& candidate) {
    if (std::isnan(candidate.total)) return;
    if (std::ssize(best) == beams) {
      if (is_better(best.back(), candidate)) return;
      best.pop_back();
    }
    best.insert(std::upper_bound(best.begin(), best.end(), candidate, is_better), candidate);
  };
  for (int64_t i = 0; i < sentences.count(); ++i) {
    best.clear();
    for (int64_t prefix = sentences.row(i); prefix < sentences.row(i + 1); ++prefix) {
      if (last[prefix] == end) offer({last_totals[prefix], prefix, end});
      for (int64_t k = 0; k < width && last[prefix] != end; ++k) {
        offer({totals[prefix * width + k], prefix, labels ? labels[prefix * width + k] : k});
      }
    }
    if (std::all_of(best.begin(), best.end(), [&](const Candidate& c) { return last[c.prefix] == end; }))
      continue;
    std::stable_sort(best.begin(), best.end(),
                     [](const Candidate& a, const Candidate& b) { return a.prefix < b.prefix; });
    kept.insert(kept.end(), best.begin(), best.end());
  }

  int64_t* new_labels = call.allocate(0, DType::i64, {std::ssize(kept)}).data<int64_t>();
  float* new_totals = call.allocate(1, DType::f32, {std::ssize(kept)}).data<float>();
  int64_t* offsets = call.output(2).data<int64_t>();
  std::fill_n(offsets, prefixes + 1, 0);
  for (const Candidate& candidate : kept) {
    *new_labels++ = candidate.label;
    *new_totals++ = candidate.total;
    ++offsets[candidate.prefix + 1];
  }
  std::partial_sum(offsets, offsets + prefixes + 1, offsets);
}

}  // namespace sampan
