#include "os/cpu_limit.h"

#include <gort/internal/cgroup.h>
#include <gort/run.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <fstream>

#include "support/runtime_test.h"

namespace gort::detail {
namespace {

namespace fs = std::filesystem;

class Cgroups : public testing::Test {
 protected:
  ~Cgroups() override { cgroupRoot = "/", fs::remove_all(root); }

  void write(const fs::path& file, const std::string& text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / "draft") << text << '\n';
    fs::rename(root / "draft", root / file);  // the housekeeper may be reading it
  }

  std::optional<double> cpus() const {
    const std::optional<CpuQuota> quota = cgroupCpuQuota(root);
    return quota ? std::optional(quota->cpus()) : std::nullopt;
  }

  const fs::path root = fs::path(testing::TempDir()) / ("cgroup-" + std::to_string(::getpid()));
};

TEST_F(Cgroups, V2TakesTheTightestAncestor) {
  write("proc/self/cgroup", "0::/pods/pod:1/app");
  write("proc/self/mountinfo",
        "20 1 0:5 / /proc rw - proc proc rw\n"
        "30 20 0:26 / /sys/fs/my\\040cgroup rw shared:4 - cgroup2 cgroup2 rw");
  write("sys/fs/my cgroup/pods/pod:1/app/cpu.max", "max 100000");
  EXPECT_EQ(cpus(), std::nullopt);
  write("sys/fs/my cgroup/pods/cpu.max", "400000 100000");
  write("sys/fs/my cgroup/pods/pod:1/cpu.max", "75000 50000");
  write("sys/fs/my cgroup/other/cpu.max", "1000 100000");
  EXPECT_EQ(cpus(), 1.5);
}

TEST_F(Cgroups, V1IsFoundBesideV2AndUnderAContainersMount) {
  write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/docker/abc");
  write("proc/self/mountinfo",
        "29 20 0:25 /docker/abc /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "30 20 0:26 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "31 20 0:27 /docker/abc /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(cpus(), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "25000");
  EXPECT_EQ(cpus(), 0.25);
}

TEST_F(Cgroups, V2InAContainersNamespaceIsAtTheMountsTop) {
  write("proc/self/cgroup", "0::/");
  write("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw");
  write("sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_EQ(cpus(), 0.5);
}

TEST_F(Cgroups, V1TakesTheTightestAncestor) {
  write("proc/self/cgroup", "1:cpu:/pods/app");
  write("proc/self/mountinfo", "31 20 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu");
  for (const auto& [folder, quota] :
       {std::pair{"", "-1"}, {"pods/", "250000"}, {"pods/app/", "-1"}}) {
    write(std::string("sys/fs/cgroup/cpu/") + folder + "cpu.cfs_period_us", "100000");
    write(std::string("sys/fs/cgroup/cpu/") + folder + "cpu.cfs_quota_us", quota);
  }
  EXPECT_EQ(cpus(), 2.5);
}

TEST_F(Cgroups, TheMemoryLimitIsFoundTheSameWay) {
  write("proc/self/cgroup", "0::/pods/app");
  write("proc/self/mountinfo",
        "30 20 0:26 / /v2 rw - cgroup2 cgroup2 rw\n"
        "31 20 0:27 / /v1 rw - cgroup cgroup rw,memory");
  write("v2/pods/app/memory.max", "max");
  EXPECT_EQ(cgroupMemoryLimit(root), std::nullopt);
  write("v2/pods/memory.max", "268435456");
  EXPECT_EQ(cgroupMemoryLimit(root), 268435456);

  write("proc/self/cgroup", "3:cpu:/other\n2:memory:/app\n0::/pods/app");
  write("v1/memory.limit_in_bytes", "9223372036854771712");
  write("v1/app/memory.limit_in_bytes", "8589934592");
  EXPECT_EQ(cgroupMemoryLimit(root), 8589934592);
  write("v1/memory.stat", "cache 0\nhierarchical_memory_limit 536870912\ntotal_cache 0");
  EXPECT_EQ(cgroupMemoryLimit(root), 536870912);
}

TEST_F(Cgroups, NoCgroupMeansNoQuota) { EXPECT_EQ(cpus(), std::nullopt); }

TEST_F(Cgroups, TheProcsFollowAChangeUntilTheUserChooses) {
  using namespace std::chrono_literals;
  write("proc/self/cgroup", "0::/");
  write("proc/self/mountinfo", "30 20 0:26 / /cgroup rw - cgroup2 cgroup2 rw");
  cgroupRoot = root.c_str();
  if (procs() < 2) GTEST_SKIP() << "one CPU leaves no choice";
  write("cgroup/cpu.max", "50000 100000");
  test::runToEnd({.idleGrace = 10ms}, [&] {
    EXPECT_EQ(procs(), 1);
    write("cgroup/cpu.max", "150000 100000");
    test::await([] { return procs() == 2; });
    write("cgroup/cpu.max", "100000 100000");
    while (procs() != 1) test::burn(1ms);  // work that never waits counts too

    setProcs(3);
    sleep(1200ms), yield(), sleep(50ms);  // past the next reading of the quota
    EXPECT_EQ(setProcs(0), 3);
    EXPECT_EQ(procs(), 1);
  });
}

class Paced : public Cgroups {
 protected:
  Paced() {
    write("proc/self/cgroup", "0::/");
    write("proc/self/mountinfo", "30 20 0:26 / /cgroup rw - cgroup2 cgroup2 rw");
    write("cgroup/cpu.max", "5000 20000");
    cgroupRoot = root.c_str();
  }

  /// Computes for ten periods' quota, in `hogs` goroutines.
  static void compute(int hogs) {
    WaitGroup group;
    for (int i = 0; i < hogs; ++i)
      group.go([hogs] { test::burn(std::chrono::milliseconds(50) / hogs); });
    group.wait();
  }
};

TEST_F(Paced, HogsKeepWithinTheQuotaWhileATimerIsWaitedOn) {
  using namespace std::chrono_literals;
  for (const int count : {1, 2, 8}) {
    const Stats stats = test::runToEnd({.procs = count}, [] {
      const gort::Timer waitedOn(24h);
      const auto start = Clock::now();
      EXPECT_EQ(snapshot().cpuQuota, 0.25);
      compute(4);
      EXPECT_GT(Clock::now() - start, 100ms);
    });
    EXPECT_GT(stats.quotaPauses, 0U);
  }
}

TEST_F(Paced, HogsEndWhileAPlainThreadUsesUpTheQuota) {
  const std::jthread burner([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
    }
  });
  const Stats stats = test::runToEnd({.procs = 1}, [] {
    const gort::Timer waitedOn(std::chrono::hours(24));
    compute(2);
  });
  EXPECT_GT(stats.quotaPauses, 0U);
}

TEST_F(Paced, AProgramThatOnlyComputesIsNeverPaused) {
  EXPECT_EQ(test::runToEnd({}, [] { compute(4); }).quotaPauses, 0U);
  const Stats alone = test::runToEnd({}, [] { test::burn(std::chrono::milliseconds(50)); });
  EXPECT_EQ(alone.quotaPauses + alone.signals, 0U);
}

TEST_F(Cgroups, ThrottledPeriodsAreReadBesideTheTightestQuota) {
  write("proc/self/cgroup", "0::/pod/app");
  write("proc/self/mountinfo", "30 20 0:26 / /cgroup rw - cgroup2 cgroup2 rw");
  write("cgroup/pod/cpu.max", "25000 50000");
  write("cgroup/pod/cpu.stat", "usage_usec 9\nnr_periods 8\nnr_throttled 7\nthrottled_usec 6");
  write("cgroup/pod/app/cpu.max", "100000 100000");
  write("cgroup/pod/app/cpu.stat", "nr_throttled 1");
  const CpuQuota quota = cgroupCpuQuota(root).value();
  EXPECT_EQ(quota.period.count(), 50'000);
  EXPECT_EQ(quota.throttles, 7U);
}

TEST(Procs, FollowTheAffinityMask) {
  cpu_set_t before, one;
  ASSERT_EQ(::sched_getaffinity(0, sizeof before, &before), 0);
  CPU_ZERO(&one);
  CPU_SET(::sched_getcpu(), &one);
  ASSERT_EQ(::sched_setaffinity(0, sizeof one, &one), 0);
  run([] { EXPECT_EQ(procs(), 1); });
  ::sched_setaffinity(0, sizeof before, &before);
}

}  // namespace
}  // namespace gort::detail
