#include "ops/sequence/offsets.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/views.h"

namespace sampan {

Sequences Sequences::packed(const Tensor& offsets, int64_t rows) {
  require(offsets.count() > 0, "the rows come with no sequence offsets (LoD)");
  Sequences sequences;
  const int64_t* first = sequences.offsets_ = offsets.data<int64_t>();
  const int64_t count = sequences.count_ = offsets.count() - 1;
  require(first[0] == 0 && first[count] == rows, "the sequences cover rows {} to {}, but there are {} rows",
          first[0], first[count], rows);
  const int64_t* fall = std::is_sorted_until(first, first + count + 1);
  if (fall <= first + count) fail("sequence offsets must not decrease, but {} follows {}", fall[0], fall[-1]);
  return sequences;
}

Sequences Sequences::padded(int64_t count, int64_t steps, const Tensor* lengths) {
  Sequences sequences;
  sequences.count_ = count;
  sequences.steps_ = steps;
  if (!lengths) return sequences;
  require(lengths->count() == count, "there are {} lengths for {} sequences", lengths->count(), count);
  sequences.lengths_ = lengths->data<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t length = sequences.lengths_[i];
    require(length >= 0 && length <= steps, "sequence {} has length {}, but there are {} steps", i, length,
            steps);
  }
  return sequences;
}

Sequences Sequences::time_major(int64_t count, int64_t steps, const Tensor* lengths) {
  Sequences sequences = padded(count, steps, lengths);
  sequences.time_major_ = true;
  return sequences;
}

int64_t Sequences::longest() const {
  int64_t most = 0;
  for (int64_t i = 0; i < count_; ++i) most = std::max(most, length(i));
  return most;
}

int64_t count_sequences(const Type& offsets) {
  require_type(offsets, DType::i64, {any_size}, "the sequence offsets");
  require(offsets.shape[0] != 0, "the rows come with no sequence offsets (LoD)");
  return offsets.shape[0] < 0 ? Shape::dynamic : offsets.shape[0] - 1;
}

Type offsets_type(int64_t count) { return {DType::i64, {count < 0 ? Shape::dynamic : count + 1}}; }

Types OffsetsOf::infer(Inputs in) const {
  require_dtype(in[0], DType::i64, "the lengths");
  return {offsets_type(in[0].shape.count())};
}

void OffsetsOf::run(const Call& call) const {
  const int64_t* lengths = call.input(0).data<int64_t>();
  int64_t* offsets = call.output().data<int64_t>();
  offsets[0] = 0;
  for (int64_t i = 0, count = call.input(0).count(); i < count; ++i) {
    require(lengths[i] >= 0 && lengths[i] <= max_size - offsets[i], "sequence {} cannot have length {}", i,
            lengths[i]);
    offsets[i + 1] = offsets[i] + lengths[i];
  }
}

Value offsets_of(Value lengths) { return apply_op(OffsetsOf{}, {cast(lengths, DType::i64)}); }

Value lengths_of(Value offsets) {
  return slice(offsets, 0, 1, std::numeric_limits<int64_t>::max()) - slice(offsets, 0, 0, -1);
}

}  // namespace sampan
