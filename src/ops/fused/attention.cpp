#include "ops/fused/attention.h"

#include <algorithm>

#include "kernels/kernels.h"
#include "kernels/matmul.h"
#include "ops/math/matmul.h"

namespace sampan::fused {

Types Attention::infer(Inputs in) const {
  for (int i = 0; i < (in.has(3) ? 4 : 3); ++i) {
    require(in[i].dtype == DType::f32 && (i < 3 ? in[i].rank() == 4 : in[i].rank() <= 4),
            "attention takes float32 with four axes, not {}", in[i]);
  }
  Type scores = MatMul{.transpose_b = true}.infer(in.first(2))[0];
  if (in.has(3)) scores.shape = broadcast(scores.shape, in[3].shape);
  const Type* operands[] = {&scores, &in[2]};
  const Shape shape = MatMul{}.infer(Inputs(operands))[0].shape;
  return {{DType::f32, {shape[0], shape[2], shape[1], shape[3]}}};
}

static void attend(const Call& call, float scale, const RoundedAttention* rounded) {
  Context& context = call.context();
  const kernels::Kernels& kernels = context.kernels();
  const Shape& shape = call.output().shape();
  const Shape batch{shape[0], shape[2]};
  const int64_t queries = shape[1], heads = shape[2], keys = call.input(2).shape()[2],
                depth = call.input(0).shape()[3];
  const Tensor q = broadcast_view(call.input(0), {shape[0], heads, queries, depth});
  const Tensor k = broadcast_view(call.input(1), {shape[0], heads, keys, depth});
  const Tensor& v = call.input(2);
  Tensor mask;
  if (call.has(3)) mask = broadcast_view(call.input(3).dense(), {shape[0], heads, queries, keys});

  // A block's scores take about 256 KB.
  const int64_t rows = std::min(queries, std::max<int64_t>(48, 65536 / std::max<int64_t>(keys, 1)));
  const int64_t blocks = ceil_div(queries, rows);
  const int64_t step = kernels::multiply_scratch + round_up(Shape{rows, keys}.count(), 16);
  float* const all_scratch = context.scratch(step * context.threads());
  context.parallel(batch.count() * blocks, [&](int64_t task, int thread) {
    const int64_t index = task / blocks, first = task % blocks * rows,
                  count = std::min(rows, queries - first);
    float* const scratch = all_scratch + thread * step;
    float* const scores = scratch + kernels::multiply_scratch;
    const auto start = [&](const Tensor& t) { return t.data<float>() + batch_offset(t, batch, index); };
    const auto matrix = [&](const Tensor& t, int64_t row) {
      return kernels::Matrix{start(t) + row * t.strides()[2], t.strides()[2], t.strides()[3]};
    };
    const kernels::Matrix turned_keys{start(k), k.strides()[3], k.strides()[2]};
    kernels::multiply(kernels, {count, depth, keys, matrix(q, first), turned_keys, scores, keys}, scratch);
    if (mask.defined()) {
      kernels.pass({kernels::Function::affine, scale, 0, scores, scores, count, keys});
      kernels.pass({kernels::Function::add, 0, 0, scores, scores, count, keys,
                    start(mask) + first * mask.strides()[2], mask.strides()[2], mask.strides()[3]});
    }
    if (keys > 0) kernels.softmax(scores, count, keys, mask.defined() ? 1 : scale, scores);
    for (int64_t i = 0, room = 4 * kernels::multiply_scratch; rounded && i < count * keys; i += room) {
      auto* const bytes = reinterpret_cast<uint8_t*>(scratch);
      kernels.encode(scores + i, 1, std::min(room, count * keys - i), rounded->encoding->coding(), bytes);
      kernels.decode(bytes, 1, std::min(room, count * keys - i), rounded->decoding->coding(), scores + i);
    }
    float* const out =
        call.output().data<float>() + ((index / heads * queries + first) * heads + index % heads) * shape[3];
    const kernels::Matrix weights{scores, keys, 1};
    kernels::multiply(kernels, {count, keys, shape[3], weights, matrix(v, 0), out, heads * shape[3]},
                      scratch);
  });
}

void Attention::run(const Call& call) const { attend(call, scale, nullptr); }
void RoundedAttention::run(const Call& call) const { attend(call, attention.scale, this); }

double Attention::flops(Inputs in, const Types& out) const {
  return 2.0 * static_cast<double>(out[0].shape.count(0, 3)) * static_cast<double>(in[2].shape[2]) *
         static_cast<double>(in[0].shape[3] + in[2].shape[3]);
}

}  // namespace sampan::fused
