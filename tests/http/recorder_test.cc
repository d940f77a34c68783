// Which requests the flight recorder keeps.
#include "recorder.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace gort::http::detail {
namespace {

using gort::detail::kMilli;
using gort::detail::kSecond;

class Recording : public testing::Test {
 protected:
  void offer(Recorder::Share& route, RequestId id, Nanos total, Nanos end) {
    if (!route.admits(total, end)) return;
    request_.name.id = id;
    request_.time.from = end - total;
    request_.time.to = end;
    recorder.keep(request_, route);
  }

  std::ptrdiff_t kept(RequestId id) const {
    return std::ranges::count(recorder.read(), id, [](const auto& each) { return each.name.id; });
  }

  Recorder recorder;
  Recorder::Share one, other;

 private:
  SlowRequest request_;
};

TEST_F(Recording, AGrowingQueueCostsFewRecordsAndItsEndIsKept) {
  offer(one, 1, kMilli - 1, kSecond);
  EXPECT_EQ(recorder.soFar(), 0U);
  for (Nanos i = 0; i < 100'000; ++i) offer(one, 2, kMilli + i * 5000, kSecond + i * 5000);
  EXPECT_LT(recorder.soFar(), 1000U);
  EXPECT_EQ(recorder.read().size(), Recorder::kSlots);
  offer(one, 3, kSecond, kSecond * 3 / 2);
  EXPECT_EQ(kept(3), 1);
}

TEST_F(Recording, LongPollsDoNotPushOutAnotherRoute) {
  offer(one, 1, 2 * kMilli, kSecond);
  for (Nanos i = 2; i < 1000; ++i) offer(other, 2, 30 * kSecond, i * kSecond);
  EXPECT_EQ(kept(1), 1);
}

TEST_F(Recording, ASpikeOutlivesTheUsualButNotForEver) {
  offer(one, 1, 200 * kMilli, kSecond);
  Nanos now = kSecond;
  const auto goOnUntil = [&](Nanos end) {
    while (now < end) offer(one, 2, 2 * kMilli, now += 100 * kMilli);
  };
  goOnUntil(600 * kSecond);
  EXPECT_EQ(kept(1), 1);
  goOnUntil(2000 * kSecond);
  EXPECT_EQ(kept(1), 0);
}

}  // namespace
}  // namespace gort::http::detail
