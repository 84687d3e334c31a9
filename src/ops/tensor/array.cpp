#include "ops/tensor/array.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/runs.h"

namespace sampan {
namespace {

/// Checks an array's two inputs, and gives the rank of its items.
int item_rank(Inputs in) {
  require_rank(in[0], 1, "an array's elements");
  require_rank(in[1], 2, "an array's shapes");
  require_dtype(in[1], DType::i64, "an array's shapes");
  require(in[1].shape[1] >= 0 && in[1].shape[1] <= Shape::max_rank, "an array's shapes are {}", in[1]);
  return static_cast<int>(in[1].shape[1]);
}

void check_index(const Type& index) {
  require(index.dtype == DType::i64 && index.shape.count() == 1, "an index must be one int64, not {}", index);
}

Types array_types(Inputs in) {
  return {{in[0].dtype, {Shape::dynamic}}, {DType::i64, {Shape::dynamic, item_rank(in)}}};
}

Shape dynamic_shape(int rank) { return Shape(Ints(rank, Shape::dynamic)); }

/// The array in a call's first two inputs.
class Items {
 public:
  explicit Items(const Call& call)
      : elements_(call.input(0)), shapes_(call.input(1)), rank_(static_cast<size_t>(shapes_.shape()[1])) {
    const int64_t total = elements_.count();
    for (int64_t item = 0; item < size(); ++item) {
      const Shape own = shape(item);
      const int64_t count = own.count();
      require(count >= 0 && count <= total - starts_.back(),
              "item {} of a tensor array of {} elements cannot be {}", item, total, own);
      starts_.push_back(starts_.back() + count);
    }
    require(starts_.back() == total, "a tensor array has {} elements, but its items hold {}", total,
            starts_.back());
  }

  DType dtype() const { return elements_.dtype(); }
  int64_t rank() const { return static_cast<int64_t>(rank_); }
  int64_t size() const { return shapes_.shape()[0]; }
  Shape shape(int64_t item) const { return Shape(sizes(item, item + 1)); }

  /// Each of these covers the items from `first` up to, but not including, `last`.
  std::span<const int64_t> sizes(int64_t first, int64_t last) const {
    return {shapes_.data<int64_t>() + first * rank(), static_cast<size_t>(last - first) * rank_};
  }
  int64_t count(int64_t first, int64_t last) const { return starts_[last] - starts_[first]; }
  std::span<const std::byte> bytes(int64_t first, int64_t last) const {
    return {static_cast<const std::byte*>(elements_.raw()) + starts_[first] * size_of(dtype()),
            count(first, last) * size_of(dtype())};
  }

  /// An index counted from the front, which must be below `limit`.
  int64_t place(const Tensor& index, int64_t limit) const {
    const int64_t value = *index.data<int64_t>();
    require(value >= -size() && value < limit, "there is no item {} in a tensor array of {}", value, size());
    return value < 0 ? value + size() : value;
  }

 private:
  const Tensor &elements_, &shapes_;
  size_t rank_;
  Ints starts_{0};
};

template <class T>
T* put(std::span<const T> from, T* to) {
  return std::copy(from.begin(), from.end(), to);
}

}  // namespace

std::pair<int64_t, int64_t> clamped_range(int64_t start, int64_t end, int64_t length) {
  const auto clamped = [&](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + length : bound, 0, length);
  };
  return {clamped(start), std::max(clamped(start), clamped(end))};
}

Types ArrayWrite::infer(Inputs in) const {
  require(in[2].dtype == in[0].dtype && in[2].rank() == item_rank(in),
          "a tensor array of {} with {} axes cannot take {}", in[0].dtype, item_rank(in), in[2]);
  check_index(in[3]);
  return array_types(in);
}

void ArrayWrite::run(const Call& call) const {
  const Items items(call);
  const Tensor& item = call.input(2);
  const int64_t end = items.size(), place = items.place(call.input(3), end + 1),
                next = std::min(place + 1, end);

  const int64_t count = items.count(0, place) + item.count() + items.count(next, end);
  std::byte* elements = put(items.bytes(0, place), bytes_of(call.allocate(0, items.dtype(), {count})));
  put(items.bytes(next, end), put<std::byte>({bytes_of(item), item.bytes()}, elements));

  const Tensor& shapes = call.allocate(1, DType::i64, {std::max(end, place + 1), items.rank()});
  int64_t* sizes = put(items.sizes(0, place), shapes.data<int64_t>());
  put(items.sizes(next, end), put<int64_t>({item.shape().begin(), item.shape().end()}, sizes));
}

Types ArrayRead::infer(Inputs in) const {
  check_index(in[2]);
  return {{in[0].dtype, dynamic_shape(item_rank(in))}};
}

void ArrayRead::run(const Call& call) const {
  const Items items(call);
  const int64_t place = items.place(call.input(2), items.size());
  put(items.bytes(place, place + 1), bytes_of(call.allocate(0, items.dtype(), items.shape(place))));
}

Types ArraySlice::infer(Inputs in) const {
  check_index(in[2]);
  check_index(in[3]);
  return array_types(in);
}

void ArraySlice::run(const Call& call) const {
  const Items items(call);
  const auto [first, last] =
      clamped_range(*call.input(2).data<int64_t>(), *call.input(3).data<int64_t>(), items.size());
  put(items.bytes(first, last), bytes_of(call.allocate(0, items.dtype(), {items.count(first, last)})));
  put(items.sizes(first, last), call.allocate(1, DType::i64, {last - first, items.rank()}).data<int64_t>());
}

Types ArrayJoin::infer(Inputs in) const {
  Shape shape = dynamic_shape(item_rank(in) + stacks);
  require_axis(axis, shape.rank());
  require(in[1].shape[0] != 0, "the tensor array is empty");
  if (stacks) shape[axis] = in[1].shape[0];
  return {{in[0].dtype, shape}, {DType::i64, {in[1].shape[0]}}};
}

void ArrayJoin::run(const Call& call) const {
  const Items items(call);
  require(items.size() > 0, "the tensor array is empty");
  const auto shape_of = [&](int64_t item) {
    const std::span<const int64_t> own = items.sizes(item, item + 1);
    Ints sizes(own.begin(), own.end());
    if (stacks) sizes.insert(sizes.begin() + axis, 1);
    return Shape(sizes);
  };

  int64_t* lengths = call.allocate(1, DType::i64, {items.size()}).data<int64_t>();
  Shape joined = shape_of(0);
  joined[axis] = 0;
  for (int64_t item = 0; item < items.size(); ++item) {
    Shape shape = shape_of(item);
    lengths[item] = shape[axis];
    shape[axis] = joined[axis] += lengths[item];
    require(shape == joined && joined[axis] <= max_size,
            "the items {} and {} of a tensor array cannot be joined along axis {}", items.shape(0),
            items.shape(item), axis);
  }

  const Tensor& out = call.allocate(0, items.dtype(), joined);
  if (out.count() == 0) return;
  const auto rows = static_cast<size_t>(joined.count(0, axis));
  std::byte* to = bytes_of(out);
  for (size_t row = 0; row < rows; ++row) {
    for (int64_t item = 0; item < items.size(); ++item) {
      const std::span<const std::byte> bytes = items.bytes(item, item + 1);
      to = put(bytes.subspan(row * (bytes.size() / rows), bytes.size() / rows), to);
    }
  }
}

}  // namespace sampan
