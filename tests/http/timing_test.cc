// Request times by route, labels in traces, and Server-Timing.
#include <gmock/gmock.h>
#include <gort/stats.h>
#include <gort/sync.h>
#include <unistd.h>

#include <map>
#include <numeric>
#include <sstream>

#include "harness.h"

namespace gort::http::test {
namespace {

class Timing : public ServerTest {
 protected:
  void startWaiting() {
    make().route("GET /wait/", [](const Request&, Response&) {
      blocking([] { ::usleep(3000); });
      sleep(std::chrono::milliseconds(5));
    });
    start();
  }
};
INSTANTIATE_TEST_SUITE_P(, Timing, testing::Values(1, 2), procsName);

TEST_P(Timing, EachRequestOfAConnectionIsANewJob) {
  Server& made = make();
  made.route("GET /compute", [](const Request&, Response&) {
    for (const UsageMeter meter; meter.cpuTime() < std::chrono::milliseconds(30);) {
    }
  });
  made.route("GET /level", [](const Request&, Response& response) {
    yield();
    int level = 0;
    for (const Snapshot::Proc& p : snapshot().procs) level = std::max(level, p.level);
    response.send(std::to_string(level));
  });
  start();
  Client client(port());
  client.send(get("/compute") + get("/level"));  // so that no wait comes between
  client.reply();
  EXPECT_LT(std::stoi(client.reply().body), 7);
}

TEST_P(Timing, EveryRequestCountsUnderItsRouteAndNoPathAddsOne) {
  startWaiting();
  Client client(port());
  client.send(get("/echo") + get("/echo") + get("/wait/a") + get("/echo") + get("/x") +
              get("/wait/b") + get("/y", "Connection: close\r\n"));
  client.rest();
  client.close();
  await([&] { return server().stats().openConnections == 0; });

  std::map<std::string, std::uint64_t> counts;
  for (const auto& [pattern, time] : server().routeStats()) {
    counts[pattern] = std::reduce(time.counts.begin(), time.counts.end());
    if (pattern == "/wait/") {
      EXPECT_GE(time.sum, std::chrono::milliseconds(16));
    }
  }
  const std::map<std::string, std::uint64_t> want{{"", 2}, {"*", 0}, {"/echo", 3}, {"/wait/", 2}};
  EXPECT_EQ(counts, want);
}

TEST_P(Timing, TracesNameTheRouteAndTheNetpoller) {
  startWaiting();
  Trace trace;
  Client client(port());
  client.get("/wait/a");
  std::uint64_t connection = 0;
  bool parked = false;
  await([&] {
    for (const TraceEvent& event : trace.take()) {
      if (event.label.name() != "/wait/") continue;
      connection = event.goroutine;
      parked |= event.reason() == "socket read";
    }
    return parked && snapshot().states.running == 0;
  });
  client.get("/echo");
  EXPECT_TRUE(std::ranges::any_of(trace.take(), [&](const TraceEvent& event) {
    return event.goroutine == connection && event.cause == TraceEvent::Cause::kNetpoll;
  }));
}

TEST_P(Timing, ServerTimingComesOnRequest) {
  // Not a sleep: starting its timer may wake an M that takes the core, and the park is then
  // shorter.
  Semaphore gate(0);
  make({.serverTiming = true}).route("GET /gate", [&](const Request&, Response&) {
    blocking([] { ::usleep(3000); });
    gate.acquire();
  });
  start();
  Client client(port());
  client.send(get("/gate?a&timing=1"));
  awaitParked("/gate", "Semaphore");
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  gate.release();

  const std::string value = client.reply().header("Server-Timing").value();
  SCOPED_TRACE(value);
  std::istringstream entries(value);
  std::string names;
  std::map<std::string, double> ms;
  for (std::string name; std::getline(entries >> std::ws, name, ';') && name != "id";) {
    ASSERT_TRUE((entries.ignore(4, '=') >> ms[name]).get() == ',');
    names += name + ' ';
  }
  EXPECT_EQ(names,
            "queued running preempted blocked parked lock accept poll pipeline off_cpu throttled "
            "total ");
  EXPECT_GE(ms["blocked"], 3);
  EXPECT_GE(ms["parked"], 5);
  double rest = ms.extract("total").mapped();
  for (const auto& [name, part] : ms) rest -= part;
  EXPECT_NEAR(rest, 0, 0.006) << "each of the twelve is rounded to a microsecond";

  EXPECT_TRUE(client.send(get("/echo", "server-timing: 1\r\n")).reply().header("Server-Timing"));
  EXPECT_FALSE(client.get("/echo?xtiming=1&timing=10").header("Server-Timing"));
}

TEST_P(Timing, ServerTimingIsOffUnlessTheProgramAllowsIt) {
  startWaiting();
  EXPECT_FALSE(Client(port()).get("/echo?timing=1").header("Server-Timing"));
}

}  // namespace
}  // namespace gort::http::test
