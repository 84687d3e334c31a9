#include <gtest/gtest.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <atomic>
#include <cstring>
#include <thread>

#include "core/memory.h"
#include "graph/control.h"
#include "networks.h"
#include "ops/math/reduce.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

/// A small detector with everything that bands treat differently: strides, a residual, a gate, two branches
/// of different depths, a resize, a join and Winograd. Its input is NCHW, with sides that are multiples of 4.
Sketch detector() {
  Sketch s(4);
  const Value stem =
      unary(Unary::hard_swish, s.conv(channels_last(s.x), 3, 16, 3, 2), 1.0 / 6, 0.5) * -1.5 + 0.1;
  const Value wide = s.conv(unary(Unary::relu, s.conv(stem, 16, 48, 1)), 48, 48, 5, 1, 48);
  const Value block = s.conv(wide, 48, 16, 1) + stem;
  const Value lateral = s.conv(block, 16, 40, 1);
  const Value gate = unary(Unary::sigmoid, s.conv(reduce(Reduce::mean, lateral, {1, 2}, true), 40, 40, 1));
  const Value gated = lateral + lateral * gate;
  const Stepping halving{.stride = 2, .before = 1, .after = 1};
  const Value low = s.conv(apply_op(Pool{Pool::max, {3, 3}, {halving, halving}}, {gated}), 40, 24, 3);
  const Value high =
      apply_op(Resize{Resize::linear, Resize::half_pixel}, {low, {}, s.constant(floats_tensor({2, 2}))});
  const Value mixed = unary(Unary::silu, s.conv(concat({high, gated}, 3), 64, 24, 3));
  s.output(channels_first(
      apply_op(ConvTranspose{{{.stride = 2}, {.stride = 2}}}, {mixed, s.random({24, 2, 2, 2})})));
  s.output(reduce(Reduce::mean, low, {1, 2}, false));
  return s;
}

bool same_bytes(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && std::memcmp(a.raw(), b.raw(), a.bytes()) == 0;
}

TEST(Bands, GiveWhatSeparateOpsGive) {
  Sketch sketch = detector();
  for (const Shape& shape :
       {Shape{1, 3, 4, 4}, Shape{3, 3, 36, 20}, Shape{1, 3, 412, 236}, Shape{1, 3, 12, 2000}}) {
    const Tensor x = sketch.dice.tensor(shape);
    const std::vector<Tensor> want = sketch.load({.threads = 1, .optimize = false}).run({{"x", x}});
    for (const std::string& isa : usable_isas()) {
      for (const int threads : {1, 2, 5}) {
        const std::vector<Tensor> got = sketch.load({.threads = threads, .isa = isa}).run({{"x", x}});
        for (size_t i = 0; i < want.size(); ++i) {
          EXPECT_LT(relative_error(got[i], to_doubles(want[i])), 1e-5) << to_string(shape) << isa << threads;
        }
      }
    }
  }
}

TEST(Bands, KeepLargeMapsOutOfMemory) {
  Sketch s(4);
  s.output(s.conv(unary(Unary::relu, s.conv(s.conv(s.x, 8, 128, 1), 128, 128, 3, 1, 128)), 128, 8, 1));
  const Model model = s.load({.threads = 1});
  model.run({{"x", Tensor(DType::f32, {1, 512, 128, 8})}});
  // Each of the two maps inside the block would take 32 MB.
  EXPECT_LT(Engine::of(model).memory_held(), 2 << 20);
}

TEST(Passes, SplitAnOperandThatIsLargerThanItsLayer) {
  Sketch s(4);
  const Value strip = s.conv(slice(s.x, 1, 0, 1), 8, 8, 1);
  s.output(unary(Unary::relu, strip + s.x));
  const Tensor x = s.dice.tensor({2, 5, 6, 8});
  const Tensor want = s.load({.optimize = false}).run({{"x", x}})[0];
  EXPECT_LT(relative_error(s.load({}).run({{"x", x}})[0], to_doubles(want)), 1e-6);
}

TEST(Threads, EightCallersWithMixedShapesGetALoneRunsAnswers) {
  Sketch sketch = detector();
  std::vector<Tensor> inputs, answers;
  const Model lone = sketch.load({.threads = 2});
  for (int64_t i = 1; i <= 12; ++i) {
    inputs.push_back(sketch.dice.tensor({1, 3, 4 * i + 16, 120 - 8 * i}));
    answers.push_back(lone.run({{"x", inputs.back()}})[0]);
  }
  const Model shared = sketch.load({.threads = 2});
  std::atomic<int> wrong = 0;
  std::vector<std::thread> callers(8);
  for (size_t t = 0; t < callers.size(); ++t) {
    callers[t] = std::thread([&, t] {
      for (size_t round = 0; round < 24; ++round) {
        const size_t i = (5 * round + t) % inputs.size();
        wrong += same_bytes(shared.run({{"x", inputs[i]}})[0], answers[i]) ? 0 : 1;
        if (round % 10 == t) shared.release_scratch();
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(wrong, 0);
}

TEST(Outputs, ShareMemoryWithNothing) {
  Sketch s(1);
  const Value doubled = s.x * 2;
  for (const Value value :
       {s.x, doubled, doubled, unsqueeze(doubled, {0}), slice(doubled, 0, 1, 3), s.random({4})})
    s.output(value);
  const Model model = s.load({});
  std::vector<Tensor> all = {floats_tensor({1, 2, 3, 4})};
  for (int round = 0; round < 2; ++round) {
    for (const Tensor& output : model.run({{"x", all[0]}})) all.push_back(output);
  }
  for (size_t i = 0; i < all.size(); ++i)
    std::fill_n(all[i].data<float>(), all[i].count(), static_cast<float>(i));
  for (size_t i = 0; i < all.size(); ++i) EXPECT_EQ(to_floats(all[i]), std::vector<float>(all[i].count(), i));
}

TEST(MemoryLimit, RaisesAndLeavesTheModelUsable) {
  Sketch sketch = detector();
  EXPECT_THROW(sketch.load({.memory_limit = 1000}), MemoryError);
  const Model model = sketch.load({.threads = 1, .memory_limit = 2 << 20});
  const Tensor small = sketch.dice.tensor({1, 3, 16, 16});
  const Tensor before = model.run({{"x", small}})[0];
  EXPECT_THROW(model.run({{"x", Tensor(DType::f32, {1, 3, 1024, 1024})}}), MemoryError);
  EXPECT_TRUE(same_bytes(model.run({{"x", small}})[0], before));
}

TEST(MemoryLimit, CountsAllOutputsTogetherButOnlyDuringTheirRun) {
  Sketch s(1);
  for (int i = 1; i <= 10; ++i) s.output(s.x + i);
  const Model model = s.load({.memory_limit = 500'000});
  EXPECT_THROW(model.run({{"x", Tensor(DType::f32, {100'000})}}), MemoryError);
  const std::vector<Tensor> kept = model.run({{"x", Tensor(DType::f32, {10'000})}});
  EXPECT_EQ(model.run({{"x", Tensor(DType::f32, {10'000})}}).size(), kept.size());
}

TEST(MemoryLimit, ALargerOneDoesNotFailWhereASmallerOneWorks) {
  Sketch s(4);
  s.output(s.conv(s.conv(s.x, 64, 64, 3), 64, 64, 3));
  for (size_t limit = 1'500'000; limit < 8'000'000; limit += 250'000) {
    EXPECT_NO_THROW(
        s.load({.threads = 1, .memory_limit = limit}).run({{"x", Tensor(DType::f32, {1, 40, 40, 64})}}))
        << limit;
  }
}

#ifdef __GLIBC__
TEST(Memory, DoesNotGrowWithTheNumberOfShapes) {
  Sketch s(4);
  s.output(s.conv(s.conv(s.x, 3, 8, 3), 8, 8, 3, 1, 8));
  const Model model = s.load({.threads = 1});
  const Tensor pixels(DType::f32, {1, 100, 100, 3});
  const auto in_use = [&] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  double early = 0;
  for (int64_t i = 0; i < 10'000; ++i) {
    const int64_t shape = 9999 - i * 7919 % 10'000;
    model.run({{"x", Tensor::borrow(DType::f32, {1, shape / 100 + 1, shape % 100 + 1, 3}, pixels.raw())}});
    if (i == 99) early = in_use();
  }
  EXPECT_LE(in_use(), 1.05 * early);
}
#endif

TEST(Passes, MergeNoScalesThatOverflowOrCancel) {
  Sketch s(1);
  s.output(unary(Unary::affine, 1 - s.x, -INFINITY, 0));
  s.output(s.x * 1e30 * 1e30);
  s.output(unary(Unary::affine, s.x + 1e6, 1, -1e6) * (1.0 / 3));
  const std::vector<Tensor> out = s.load({}).run({{"x", floats_tensor({0})}});
  EXPECT_EQ((std::vector{to_floats(out[0])[0], to_floats(out[1])[0], to_floats(out[2])[0]}),
            (std::vector{-INFINITY, 0.F, 0.F}));
}

class CountingAllocator : public Allocator {
 public:
  void* allocate(size_t bytes, size_t alignment) override {
    held += bytes;
    return operator new (bytes, std::align_val_t{alignment});
  }
  void deallocate(void* memory, size_t bytes) noexcept override {
    held -= bytes;
    operator delete (memory, std::align_val_t{Memory::alignment});
  }

  std::atomic<size_t> held = 0;
};

TEST(Allocator, SuppliesWeightsScratchAndOutputsAndGetsThemBack) {
  const auto allocator = std::make_shared<CountingAllocator>();
  std::vector<Tensor> outputs;
  {
    const Model model = detector().load({.allocator = allocator});
    const size_t weights = allocator->held;
    EXPECT_GT(weights, 64 * 24 * 9 * 4);
    model.run({{"x", Tensor(DType::f32, {1, 3, 16, 16})}});
    EXPECT_GT(allocator->held, weights);
    model.release_scratch();
    EXPECT_EQ(allocator->held, weights);
    outputs = model.run({{"x", Tensor(DType::f32, {1, 3, 16, 16})}});
  }
  EXPECT_EQ(allocator->held, outputs[0].bytes() + outputs[1].bytes());
}

TEST(Loops, AnEndlessOneCanBeStopped) {
  Sketch s(1);
  const auto body = std::make_shared<Graph>();
  const Value carried = body->add_parameter(s.x.type());
  body->add_result(body->scalar(DType::boolean, 1));
  body->add_result(carried + 1);
  s.output(apply_op(While{body}, {s.constant(scalar_tensor(DType::boolean, 1)), s.x}));
  int asked = 0;
  EXPECT_THROW(s.load({}).run({{"x", floats_tensor({0})}}, {.should_stop = [&] { return ++asked == 2; }}),
               Interrupted);
}

}  // namespace
}  // namespace sampan
