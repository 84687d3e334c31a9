#include <gtest/gtest.h>
#include <unistd.h>

#ifndef _WIN32
#include <sys/wait.h>
#endif

#include <filesystem>
#include <fstream>
#include <numeric>

#include "core/cores.h"
#include "core/elements.h"
#include "core/guarded.h"
#include "core/memory.h"
#include "core/thread_pool.h"

namespace sampan {
namespace {

TEST(Tensor, CloneGathersAStridedView) {
  Ints numbers(24);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor turned = ints_tensor(numbers).strided({2, 2, 3}, {-1, 12, 4}, 3);
  EXPECT_FALSE(turned.is_dense());
  EXPECT_EQ(to_ints(turned), (Ints{3, 7, 11, 15, 19, 23, 2, 6, 10, 14, 18, 22}));
}

TEST(Tensor, RefusesShapesPastTheLimits) {
  EXPECT_THROW(Shape({1, 1, 1, 1, 1, 1, 1, 1, 1, 1}), InputError);
  EXPECT_THROW(Shape({0, int64_t{1} << 40, int64_t{1} << 40}).count(), InputError);
  EXPECT_THROW(Tensor(DType::f32, {2, -1}), InputError);
  if (sizeof(size_t) == 4) {
    EXPECT_THROW(Tensor(DType::f32, {int64_t{1} << 30}), InputError);
  } else {
    EXPECT_THROW(Tensor(DType::f64, {int64_t{1} << 40}), MemoryError);
  }
}

static_assert(dtype_of<const long long>() == DType::i64 && dtype_of<int>() == DType::i32);
static_assert(size_of(dtype_of<long>()) == sizeof(long) && is_integer(dtype_of<long>()));
static_assert(dtype_of<float>() == DType::f32 && dtype_of<double>() == DType::f64);

TEST(Tensor, RefusesAViewWithTooFewStrides) {
  EXPECT_THROW(Tensor(DType::f32, {2, 3}).strided({3, 2}, {1}), InputError);
}

TEST(Tensor, AnyByteButZeroIsTrue) {
  const uint8_t bytes[] = {0, 1, 2, 255};
  EXPECT_EQ(to_ints(Tensor::borrow(DType::boolean, {4}, bytes)), (Ints{0, 1, 1, 1}));
}

TEST(Memory, RefusesAndReturnsAMisalignedBlock) {
  struct Askew : Allocator {
    void* allocate(size_t, size_t) override { return lent = room + 8; }
    void deallocate(void*, size_t) noexcept override { lent = nullptr; }
    alignas(Memory::alignment) char room[Memory::alignment] = {};
    void* lent = nullptr;
  };
  const auto allocator = std::make_shared<Askew>();
  const auto memory = std::make_shared<Memory>(allocator);
  EXPECT_THROW(memory->tensor(DType::u8, {8}), InputError);
  EXPECT_EQ(allocator->lent, nullptr);
  EXPECT_EQ(memory->held(), 0);
}

TEST(Memory, EnforcesItsLimitAndRecovers) {
  const auto memory = std::make_shared<Memory>(nullptr, 1000);
  Tensor first = memory->tensor(DType::u8, {600});
  EXPECT_THROW(memory->tensor(DType::u8, {600}), MemoryError);
  EXPECT_EQ(memory->held(), 600);
  std::vector<std::shared_ptr<void>> accounts;
  first = memory->output_tensor(DType::u8, {400}, accounts);
  EXPECT_EQ(memory->held(), 400);
  accounts.clear();
  EXPECT_EQ(memory->held(), 0);
}

TEST(ThreadPool, RunsEachTaskOnceAndPassesErrorsOn) {
  ThreadPool pool(3);
  for (int tasks = 0; tasks < 200; ++tasks) {
    std::vector<int> counts(tasks);
    pool.run(tasks, [&](int64_t task, int) { pool.run(2, [&](int64_t, int) { ++counts[task]; }); });
    EXPECT_EQ(counts, std::vector<int>(tasks, 2));
  }
  EXPECT_THROW(pool.run(9, [](int64_t task, int) { require(task != 7, "seven"); }), InputError);
}

#ifndef _WIN32
TEST(Guarded, AForkedChildKeepsAnIdleValueAndAbandonsOneInUse) {
  const Guarded<Ints> idle, in_use;
  idle.lock()->push_back(1);
  auto held = in_use.lock();
  held->push_back(2);
  const pid_t child = fork();
  if (child == 0) _exit(*idle.lock() == Ints{1} && in_use.lock()->empty() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  held = nullptr;
  EXPECT_EQ(*in_use.lock(), Ints{2});
}
#endif

TEST(Cores, TheTightestQuotaOnThePathBinds) {
  const auto root = std::filesystem::temp_directory_path() / text("sampan-cgroup-{}", getpid());
  const auto write = [&](const char* path, const char* content) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << content;
  };
  write("proc/self/cgroup", "0::/a/b\n");
  write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cores(root.string()), 0);
  write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cores(root.string()), 3);
  write("proc/self/cgroup", "4:memory:/x\n3:cpu,cpuacct:/docker/x\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_cores(root.string()), 2);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace sampan
