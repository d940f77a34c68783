#include <gmock/gmock.h>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

GORT_AT_EVERY_P_COUNT(Locals);

TEST_P(Locals, EachGoroutineKeepsItsOwnAcrossWaits) {
  static const Local<std::string> kName("nobody");
  run([] {
    *kName = "main";
    WaitGroup group;
    for (int i = 0; i < 200; ++i) {
      group.go([mine = std::to_string(i)] {
        EXPECT_EQ(*kName, "nobody");
        std::string& name = *kName = mine;
        for (int round = 0; round < 5; ++round) sleep(10us), yield();
        EXPECT_EQ(&name, &*kName);
        EXPECT_EQ(blocking([] { return *kName; }), mine);
      });
    }
    group.wait();
    std::jthread([] { EXPECT_EQ(*kName, "nobody"); }).join();
    EXPECT_EQ(*kName, "main");
  });
}

struct AtEnd {
  ~AtEnd() { call(); }
  std::function<void()> call;
};

TEST_P(Locals, ValuesEndNewestFirstBeforeTheGoroutineIsReportedDone) {
  const Local<AtEnd> first, second, late;
  std::string order;
  const auto use = [&] {
    first->call = [&] { order += '1'; };
    second->call = [&] {
      sleep(100us);
      order += '2';
      late->call = [&] { order += 'L'; };
    };
  };
  run([&] {
    async(use).get();
    EXPECT_EQ(order, "2L1");
    WaitGroup group;
    group.go(use);
    group.wait();
    EXPECT_EQ(order, "2L12L1");
    order.clear();
    use();
  });
  EXPECT_EQ(order, "2L1");
  std::jthread(use).join();
  EXPECT_EQ(order, "2L12L1");
}

TEST(Local, ANewOneAtTheSameAddressStartsAfresh) {
  runToEnd({}, [] {
    std::optional<Local<int>> local;
    for (int i = 0; i < 3; ++i) EXPECT_EQ(++*local.emplace(), 1);
  });
}

}  // namespace
}  // namespace gort::test
