#include "core/affinity.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "core/cores.h"
#include "networks.h"

namespace sampan {
namespace {

using Cores = std::vector<int>;

class FakeSysfs : public testing::Test {
 protected:
  ~FakeSysfs() override { std::filesystem::remove_all(root_); }

  void write(const char* file, const Ints& speeds) const {
    for (size_t core = 0; core < speeds.size(); ++core) {
      const auto path = root_ / text("sys/devices/system/cpu/cpu{}/{}", core, file);
      std::filesystem::create_directories(path.parent_path());
      std::ofstream(path) << speeds[core] << '\n';
    }
  }
  Cores cores(const char* kind, const Cores& allowed = {0, 1, 2, 3}) const {
    return cores_of_kind(kind, allowed, root_.string());
  }

 private:
  std::filesystem::path root_ = std::filesystem::temp_directory_path() / text("sampan-sysfs-{}", getpid());
};

TEST_F(FakeSysfs, OfThreeKindsOfCoreTwoAreBig) {
  write("cpu_capacity", {160, 160, 498, 1024});
  write("cpufreq/cpuinfo_max_freq", {2000000, 2000000, 2000000, 2800000});
  EXPECT_EQ(cores("little"), (Cores{0, 1}));
  EXPECT_EQ(cores("big"), (Cores{2, 3}));
  EXPECT_EQ(cores("big", {1, 2}), Cores{2});
  EXPECT_THROW(cores("big", {0, 1}), InputError);
}

TEST_F(FakeSysfs, TheClockDecidesWhereCapacitiesDoNot) {
  write("cpu_capacity", {1024, 1024, 1024, 1024});
  write("cpufreq/cpuinfo_max_freq", {5200000, 5100000, 3900000, 3900000});
  EXPECT_EQ(cores("big"), (Cores{0, 1}));
  EXPECT_EQ(cores("little"), (Cores{2, 3}));
}

TEST_F(FakeSysfs, CoresThatAreAlikeOrUnknownAreOfBothKinds) {
  EXPECT_EQ(cores("big"), (Cores{0, 1, 2, 3}));
  write("cpufreq/cpuinfo_max_freq", {4700000, 4600000, 4600000, 4500000});
  EXPECT_EQ(cores("big"), (Cores{0, 1, 2, 3}));
  EXPECT_EQ(cores("little"), (Cores{0, 1, 2, 3}));
}

#ifdef __linux__
TEST(Affinity, NewThreadsStayBoundAndTheCallerIsSetFree) {
  const int all = available_cores();
  {
    const OnCores bound({chosen_cores("big").back()});
    EXPECT_EQ(available_cores(), 1);
    std::thread([] { EXPECT_EQ(available_cores(), 1); }).join();
  }
  EXPECT_EQ(available_cores(), all);
}

TEST(Affinity, AModelTakesOneThreadForEachOfItsCores) {
  Sketch sketch(1);
  sketch.output(sketch.x + sketch.x);
  const Model model = sketch.load({.cores = "little"});
  EXPECT_EQ(model.threads(), std::min<int>(chosen_cores("little").size(), available_cores()));
  EXPECT_EQ(to_floats(model.run({{"x", floats_tensor({2})}})[0]), std::vector<float>{4});
  EXPECT_THROW(sketch.load({.cores = "fast"}), InputError);
}
#endif

}  // namespace
}  // namespace sampan
