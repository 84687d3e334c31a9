#include "ops/math/matmul.h"

#include <algorithm>

#include "kernels/matmul.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

/// The sizes or the strides of the last two axes, swapped if `transposed`.
std::pair<int64_t, int64_t> last_two(const Shape& shape, bool transposed) {
  const int64_t rows = shape[shape.rank() - 2], columns = shape.back();
  return transposed ? std::pair(columns, rows) : std::pair(rows, columns);
}

/// For the dtypes that have no vector kernel. Integers wrap.
template <class T>
void multiply_plainly(const T* a, std::pair<int64_t, int64_t> a_steps, const T* b,
                      std::pair<int64_t, int64_t> b_steps, const kernels::MatrixProduct& sizes, T* c) {
  using Sum = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;
  for (int64_t i = 0; i < sizes.m; ++i, c += sizes.c_row) {
    std::fill_n(c, sizes.n, T{});
    for (int64_t k = 0; k < sizes.k; ++k) {
      const auto x = static_cast<Sum>(a[i * a_steps.first + k * a_steps.second]);
      for (int64_t j = 0; j < sizes.n; ++j) {
        c[j] = static_cast<T>(static_cast<Sum>(c[j]) +
                              x * static_cast<Sum>(b[k * b_steps.first + j * b_steps.second]));
      }
    }
  }
}

}  // namespace

Shape batch_of(const Shape& matrices) { return Shape(std::span(matrices.begin(), matrices.rank() - 2)); }

int64_t product_threads(const Context& context, int64_t outputs, int64_t terms) {
  // One core does this many multiply-adds in the time that it takes to hand work to another.
  constexpr double worthwhile = 3e5;
  return static_cast<double>(outputs) * static_cast<double>(terms) > worthwhile ? context.threads() : 1;
}

ProductBlock product_block(int64_t rows, int64_t columns, int64_t part, int64_t parts) {
  // Cuts fall on multiples of 16 floats, which are a cache line and the widest vector.
  const int64_t side = std::max(rows, columns);
  const auto cut = [&](int64_t i) { return std::min(side, round_up(side * i / parts, 16)); };
  const int64_t first = cut(part), count = cut(part + 1) - first;
  return rows >= columns ? ProductBlock{first, 0, count, columns} : ProductBlock{0, first, rows, count};
}

int64_t batch_offset(const Tensor& tensor, const Shape& batch, int64_t index) {
  int64_t offset = 0;
  for (int axis = batch.rank() - 1, own = tensor.rank() - 3; own >= 0; --axis, --own) {
    if (tensor.shape()[own] != 1) offset += index % batch[axis] * tensor.strides()[own];
    index /= batch[axis];
  }
  return offset;
}

Types MatMul::infer(Inputs in) const {
  const Type &a = in[0], &b = in[1];
  require(a.rank() >= 2 && b.rank() >= 2 && a.dtype == b.dtype, "{} cannot be multiplied by {}", a, b);
  require<UnsupportedError>(
      a.dtype == DType::f32 || a.dtype == DType::f64 || a.dtype == DType::i32 || a.dtype == DType::i64,
      "there is no matrix product for {}", a.dtype);
  const auto [m, k] = last_two(a.shape, transpose_a);
  const auto [terms, n] = last_two(b.shape, transpose_b);
  require(may_equal(k, terms), "{} has {} columns, but {} has {} rows", a, k, b, terms);
  Shape shape = broadcast(batch_of(a.shape), batch_of(b.shape));
  shape.push_back(m);
  shape.push_back(n);
  return {{a.dtype, shape}};
}

void MatMul::run(const Call& call) const {
  Context& context = call.context();
  const Tensor &a = call.input(0), &b = call.input(1), &out = call.output();
  const auto a_steps = last_two(a.strides(), transpose_a), b_steps = last_two(b.strides(), transpose_b);
  const int64_t m = out.shape()[out.rank() - 2], n = out.shape().back(),
                k = last_two(a.shape(), transpose_a).second;
  const Shape batch = batch_of(out.shape());
  // Threads share the batch if it is long, and otherwise each matrix's longer side.
  const int64_t threads = product_threads(context, out.count(), k);
  const int64_t parts = batch.count() >= 4 * threads ? 1 : threads, tasks = batch.count() * parts;
  float* const scratch = context.scratch(kernels::multiply_scratch * context.threads());
  context.parallel(threads, [&](int64_t share, int thread) {
    for (int64_t task = tasks * share / threads; task < tasks * (share + 1) / threads; ++task) {
      const int64_t index = task / parts;
      const auto [row, column, rows, columns] = product_block(m, n, task % parts, parts);
      if (rows == 0 || columns == 0) continue;
      const int64_t a_at = batch_offset(a, batch, index) + row * a_steps.first;
      const int64_t b_at = batch_offset(b, batch, index) + column * b_steps.second;
      const int64_t c_at = (index * m + row) * n + column;
      kernels::MatrixProduct product{.m = rows, .k = k, .n = columns, .c_row = n};
      const auto plainly = [&]<class T>(T* c) {
        multiply_plainly(a.data<T>() + a_at, a_steps, b.data<T>() + b_at, b_steps, product, c + c_at);
      };
      if (out.dtype() == DType::f64) plainly(out.data<double>());
      if (out.dtype() == DType::i32) plainly(out.data<int32_t>());
      if (out.dtype() == DType::i64) plainly(out.data<int64_t>());
      if (out.dtype() != DType::f32) continue;
      product.a = {a.data<float>() + a_at, a_steps.first, a_steps.second};
      product.b = {b.data<float>() + b_at, b_steps.first, b_steps.second};
      product.c = out.data<float>() + c_at;
      kernels::multiply(context.kernels(), product, scratch + thread * kernels::multiply_scratch);
    }
  });
}

double MatMul::flops(Inputs in, const Types& out) const {
  return 2.0 * static_cast<double>(out[0].shape.count()) *
         static_cast<double>(last_two(in[0].shape, transpose_a).second);
}

Value matmul(Value a, Value b, bool transpose_a, bool transpose_b) {
  const bool is_row = a.rank() == 1, is_column = b.rank() == 1;
  Value product = apply_op(MatMul{transpose_a && !is_row, transpose_b && !is_column},
                           {is_row ? unsqueeze(a, {0}) : a, is_column ? unsqueeze(b, {1}) : b});
  if (is_row) product = squeeze(product, {-2});
  return is_column ? squeeze(product, {-1}) : product;
}

}  // namespace sampan
