#include <gmock/gmock.h>
#include <unistd.h>

#include <map>
#include <set>
#include <thread>

#include "core/event_ring.h"
#include "support/runtime_test.h"

namespace gort::test {
namespace {

using Kind = TraceEvent::Kind;
using Cause = TraceEvent::Cause;

std::string spell(const TraceEvent& event) {
  constexpr const char* kKinds[] = {"wake", "run",     "park",  "yield",   "exit",  "switch",
                                    "hold", "handoff", "block", "unblock", "label", "steal"};
  constexpr const char* kCauses[] = {"", " spawn", " by", " netpoll", " timer", " unblocked"};
  std::string text = std::to_string(event.goroutine) + ' ' + kKinds[static_cast<int>(event.kind)] +
                     kCauses[static_cast<int>(event.cause)];
  if (event.kind == Kind::kWake && event.other != 0) text += ' ' + std::to_string(event.other);
  if (event.kind == Kind::kPark) text += ' ' + std::string(event.reason());
  if (event.kind == Kind::kLabel) text += ' ' + std::string(event.label.name());
  return text;
}

TEST(Trace, TellsEachStepInOrder) {
  const Label label("worker");
  Trace trace;
  runToEnd(kInOrder, [label] {
    Chan<int> chan;
    go([&] {
      setLabel(label);
      blocking([] {});
      chan.send(1);
    });
    (void)chan.recv();
    yield();
  });
  std::vector<std::string> steps;
  for (const TraceEvent& event : trace.take()) steps.push_back(spell(event));
  EXPECT_THAT(steps,
              testing::ElementsAre("1 wake spawn", "1 run", "2 wake spawn 1", "1 park chan receive",
                                   "2 run", "2 label worker", "2 block", "2 unblock", "1 wake by 2",
                                   "2 exit", "1 run", "1 yield", "1 run", "1 exit"));
  EXPECT_THAT(trace.take(), testing::IsEmpty());
}

// Replays events, and objects to any that no scheduler could have caused.
class Replay {
 public:
  void add(const TraceEvent& event) {
    ++counts[event.kind];
    if (event.kind == Kind::kSteal) return;
    if (event.kind == Kind::kWake) {
      EXPECT_TRUE(woken_.insert(event.goroutine).second) << "twice: " << spell(event);
      return;
    }
    std::uint64_t& running = running_[event.proc];
    if (event.kind == Kind::kRun) {
      EXPECT_EQ(std::exchange(running, event.goroutine), 0U) << spell(event);
      woken_.erase(event.goroutine);
      return;
    }
    EXPECT_EQ(running, event.goroutine) << spell(event);
    EXPECT_FALSE(woken_.contains(event.goroutine)) << "woken while it ran: " << spell(event);
    if (event.kind <= Kind::kHandoff) running = 0;
  }

  std::map<Kind, std::uint64_t> counts;

 private:
  std::map<int, std::uint64_t> running_;
  std::set<std::uint64_t> woken_;
};

GORT_AT_EVERY_P_COUNT(Tracing);

TEST_P(Tracing, EventsAgreeWithEachOtherAndWithTheCounters) {
  Trace trace;
  const Stats total = run([] {
    WaitGroup group;
    Mutex lock;
    for (int i = 0; i < 12; ++i) {
      group.go([] { burn(1ms); });
      group.go([] { blocking([] { ::usleep(1000); }); });
      group.go([&] {
        const std::lock_guard held(lock);
        sleep(100us);
      });
    }
    group.wait();
  });
  Replay replay;
  for (const TraceEvent& event : trace.take()) replay.add(event);
  ASSERT_EQ(trace.lost(), 0U);
  EXPECT_EQ(replay.counts[Kind::kExit], total.spawns);
  EXPECT_EQ(replay.counts[Kind::kHold], total.holds);
  EXPECT_EQ(replay.counts[Kind::kSwitch], total.switches);
  EXPECT_EQ(replay.counts[Kind::kHandoff], total.handoffs);
  EXPECT_EQ(replay.counts[Kind::kSteal], total.steals);
  EXPECT_EQ(replay.counts[Kind::kBlock], 12U);
}

TEST(Trace, CountsWhatASlowReaderLosesAndSparesAQuickOne) {
  constexpr int kYields = 50'000;
  Trace slow;
  Trace quick;
  std::size_t seen = 0;
  runToEnd(kInOrder, [&] {
    for (int i = 0; i < kYields; ++i) {
      yield();
      if (i % 1000 == 0) seen += quick.take().size();
    }
  });
  EXPECT_EQ(seen + quick.take().size(), 2 * kYields + 3U);
  EXPECT_EQ(quick.lost(), 0U);
  const std::size_t kept = slow.take().size();
  EXPECT_LE(kept, 32'768U);
  EXPECT_EQ(kept + slow.lost(), 2 * kYields + 3U);
}

TEST(Trace, ALappedReaderNeverSeesATornEvent) {
  constexpr std::uint64_t kEvents = scaled(400'000);
  detail::EventRing<4> ring;
  const std::jthread writer([&] {
    for (std::uint64_t n = 0; n < kEvents; ++n) ring.push({.goroutine = n, .other = ~n});
  });
  std::uint64_t accounted = 0;
  for (std::uint64_t next = 0; next < kEvents;) {
    std::vector<TraceEvent> events;
    accounted += ring.read(next, events);
    for (const TraceEvent& event : events) {
      ASSERT_EQ(event.goroutine, accounted++);
      ASSERT_EQ(event.other, ~event.goroutine);
    }
  }
  EXPECT_EQ(accounted, kEvents);
}

TEST(Trace, FollowsPsThatAreAddedLater) {
  runToEnd({.procs = 1}, [] {
    Trace trace;
    setProcs(40);
    int arrived = 0;
    for (int round = 0; round < 2; ++round) {  // the first finds the new Ps, the second uses them
      WaitGroup group;
      for (int i = 0; i < 100; ++i) group.go([] { yield(); });
      group.wait();
      for (const TraceEvent& event : trace.take()) arrived += event.kind == Kind::kYield;
    }
    EXPECT_EQ(arrived, 200);
  });
}

TEST(Label, EqualNamesAreEqual) {
  EXPECT_EQ(Label("a"), Label(std::string("a")));
  EXPECT_NE(Label("a"), Label("b"));
  EXPECT_EQ(Label(""), Label());
  EXPECT_EQ(Label("b").name(), "b");
}

TEST(WriteTrace, DrawsAnArrowFromEachWakeUpAndQuotesLabels) {
  const Label label("a\"b\\\n");
  std::string json;
  const auto count = [&json](const std::string& part) {
    int found = 0;
    for (std::size_t at = 0; (at = json.find(part, at)) != json.npos; ++at) ++found;
    return found;
  };
  runToEnd({.procs = 1}, [&] {
    const Task<void> sleeper = async([label](const std::stop_token& stop) {
      setLabel(label);
      while (sleep({1ms, stop})) {
      }
    });
    writeTrace(1h, [&](std::string_view piece) {
      json += piece;
      return count(R"("name":"a\u0022b\u005c\u000a")") < 5;
    });
  });
  EXPECT_GE(count(R"("ph":"s")"), 4);
  EXPECT_EQ(count(R"("ph":"s")"), count(R"("ph":"f")"));
  EXPECT_GE(count(R"("end":"sleep")"), 5);
}

}  // namespace
}  // namespace gort::test
