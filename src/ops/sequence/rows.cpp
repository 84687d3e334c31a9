#include "ops/sequence/rows.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/nn/window.h"
#include "ops/runs.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

// A dense tensor as rows of bytes, which its axes from `axis` on make up.
class Rows {
 public:
  explicit Rows(const Tensor& tensor, int axis = 1)
      : data_(static_cast<std::byte*>(tensor.raw())),
        bytes_(tensor.shape().count(axis, tensor.rank()) * static_cast<int64_t>(size_of(tensor.dtype()))) {}

  std::byte* operator[](int64_t row) const { return data_ + row * bytes_; }
  /// Returns the end of the copy.
  std::byte* copy(int64_t first, int64_t count, std::byte* to) const {
    return std::copy_n((*this)[first], count * bytes_, to);
  }

 private:
  std::byte* data_;
  int64_t bytes_;
};

Shape with_rows(Shape shape, int64_t rows) {
  require(shape.rank() > 0, "sequences need an axis for their rows, but these are 0-d");
  shape[0] = rows;
  return shape;
}

Shape row_shape(const Shape& shape) { return Shape(std::span(shape.begin() + 1, shape.end())); }

Shape padded_shape(const Shape& packed, int64_t count, int64_t steps) {
  Shape shape{count};
  for (const int64_t size : with_rows(packed, steps)) shape.push_back(size);
  return shape;
}

Sequences sequences_at(const Call& call, int input) {
  return Sequences::packed(call.input(input + 1), call.input(input).shape()[0]);
}

}  // namespace

Types SequenceReverse::infer(Inputs in) const {
  require(in[0].rank() > 0, "sequences need an axis for their rows, but these are {}", in[0]);
  count_sequences(in[1]);
  return {{in[0].dtype, in[0].shape}};
}

void SequenceReverse::run(const Call& call) const {
  const Sequences sequences = sequences_at(call, 0);
  const Rows x(call.input(0));
  std::byte* to = bytes_of(call.output());
  for (int64_t i = 0; i < sequences.count(); ++i) {
    for (int64_t step = sequences.length(i) - 1; step >= 0; --step)
      to = x.copy(sequences.row(i, step), 1, to);
  }
}

Types SequenceConcat::infer(Inputs in) const {
  const int64_t count = count_sequences(in[1]);
  int64_t rows = 0;
  for (int i = 0; i < in.size(); i += 2) {
    require_type(in[i], in[0].dtype, with_rows(in[0].shape, any_size), "each part");
    const int64_t own = count_sequences(in[i + 1]);
    require(may_equal(own, count), "one part has {} sequences and another {}", count, own);
    rows = rows < 0 || in[i].shape[0] < 0 ? Shape::dynamic : rows + in[i].shape[0];
  }
  return {{in[0].dtype, with_rows(in[0].shape, rows)}, offsets_type(count)};
}

void SequenceConcat::run(const Call& call) const {
  std::vector<std::pair<Rows, Sequences>> parts;
  for (int i = 0; i < call.input_count(); i += 2) parts.emplace_back(call.input(i), sequences_at(call, i));
  std::byte* to = bytes_of(call.output(0));
  int64_t* offsets = call.output(1).data<int64_t>();
  offsets[0] = 0;
  for (int64_t i = 0; i < parts[0].second.count(); ++i) {
    offsets[i + 1] = offsets[i];
    for (const auto& [x, sequences] : parts) {
      to = x.copy(sequences.row(i), sequences.length(i), to);
      offsets[i + 1] += sequences.length(i);
    }
  }
}

Types SequenceRepeat::infer(Inputs in) const {
  const Shape shape = with_rows(in[0].shape, Shape::dynamic);
  const int64_t count = in.has(1) ? count_sequences(in[1]) : in[0].shape[0];
  require_type(in[2], DType::i64, {count}, "the number of copies of each sequence");
  return {{in[0].dtype, shape}, offsets_type(Shape::dynamic)};
}

void SequenceRepeat::run(const Call& call) const {
  const Tensor& input = call.input(0);
  const Sequences sequences =
      call.has(1) ? sequences_at(call, 0) : Sequences::padded(input.shape()[0], 1, nullptr);
  const int64_t* times = call.input(2).data<int64_t>();
  int64_t rows = 0, copies = 0;
  for (int64_t i = 0; i < sequences.count(); ++i) {
    require(times[i] >= 0 && times[i] <= max_size - copies && rows <= max_size,
            "sequence {} cannot be repeated {} times", i, times[i]);
    copies += times[i];
    rows += Shape{times[i], sequences.length(i)}.count();
  }
  std::byte* to = bytes_of(call.allocate(0, input.dtype(), with_rows(input.shape(), rows)));
  int64_t* offset = call.allocate(1, DType::i64, {copies + 1}).data<int64_t>();
  const Rows x(input);
  *offset = 0;
  for (int64_t i = 0; i < sequences.count(); ++i) {
    for (int64_t copy = 0; copy < times[i]; ++copy, ++offset) {
      to = x.copy(sequences.row(i), sequences.length(i), to);
      offset[1] = offset[0] + sequences.length(i);
    }
  }
}

Types SequencePad::infer(Inputs in) const {
  const auto steps = convert<int64_t>(in[3].scalar().value_or(-1));
  const Shape shape = padded_shape(in[0].shape, count_sequences(in[1]), std::max(steps, Shape::dynamic));
  require_dtype(in[2], in[0].dtype, "the filler");
  if (!may_equal(in[2].shape.count(), 1))
    require_type(in[2], in[0].dtype, row_shape(in[0].shape), "the filler");
  return {{in[0].dtype, shape}};
}

void SequencePad::run(const Call& call) const {
  const Sequences sequences = sequences_at(call, 0);
  const Tensor& input = call.input(0);
  const int64_t steps = to_ints(call.input(3))[0], longest = sequences.longest(),
                width = steps < 0 ? longest : steps;
  require(longest <= width, "a sequence of {} steps cannot be padded to {}", longest, width);
  const Tensor& output =
      call.allocate(0, input.dtype(), padded_shape(input.shape(), sequences.count(), width));
  const Rows x(input), filler(call.input(2), 0), y(output);
  std::byte* to = y[0];
  for (int64_t i = 0; i < sequences.count(); ++i) {
    to = x.copy(sequences.row(i), sequences.length(i), to);
    while (to < y[i + 1]) to = filler.copy(0, 1, to);
  }
}

Types SequenceUnpad::infer(Inputs in) const {
  require(in[0].rank() >= 2, "padded sequences need two axes or more, not {}", in[0]);
  require_type(in[1], DType::i64, {in[0].shape[0]}, "the lengths");
  return {{in[0].dtype, with_rows(row_shape(in[0].shape), Shape::dynamic)}};
}

void SequenceUnpad::run(const Call& call) const {
  const Tensor& input = call.input(0);
  const Sequences sequences = Sequences::padded(input.shape()[0], input.shape()[1], &call.input(1));
  int64_t rows = 0;
  for (int64_t i = 0; i < sequences.count(); ++i) rows += sequences.length(i);
  std::byte* to = bytes_of(call.allocate(0, input.dtype(), with_rows(row_shape(input.shape()), rows)));
  const Rows x(input, 2);
  for (int64_t i = 0; i < sequences.count(); ++i) to = x.copy(sequences.row(i), sequences.length(i), to);
}

Types SequenceWindows::infer(Inputs in) const {
  require(size >= 1 && size <= max_window && start >= -max_window && start <= max_window,
          "there is no window of {} rows from row {}", size, start);
  require_rank(in[0], 2, "the sequences");
  count_sequences(in[1]);
  const int64_t outside = std::max<int64_t>(-start, 0) + std::max<int64_t>(start + size - 1, 0);
  if (in.has(2)) require_type(in[2], in[0].dtype, {outside, in[0].shape[1]}, "the filler");
  return {{in[0].dtype, {in[0].shape[0], Shape{size, in[0].shape[1]}.count()}}};
}

void SequenceWindows::run(const Call& call) const {
  const Sequences sequences = sequences_at(call, 0);
  const Rows x(call.input(0));
  const int64_t before = std::max<int64_t>(-start, 0);
  std::byte* to = bytes_of(call.output());
  for (int64_t i = 0; i < sequences.count(); ++i) {
    const int64_t length = sequences.length(i);
    for (int64_t first = start; first < start + length; ++first) {
      for (int64_t step = first; step < first + size; ++step) {
        if (step >= 0 && step < length) {
          to = x.copy(sequences.row(i, step), 1, to);
        } else if (call.has(2)) {
          to = Rows(call.input(2)).copy(before + (step < 0 ? step : step - length), 1, to);
        } else {
          to = std::fill_n(to, x[1] - x[0], std::byte{});
        }
      }
    }
  }
}

Value sequence_of_each_row(Value offsets) {
  const Value lengths = lengths_of(offsets);
  return apply_op(SequenceRepeat{}, {iota(size_along(lengths, 0)), {}, lengths});
}

Value sequence_mask(Value lengths, Value steps) {
  return binary(Binary::less, cast(iota(steps), lengths.dtype()), unsqueeze(lengths, {-1}));
}

}  // namespace sampan
