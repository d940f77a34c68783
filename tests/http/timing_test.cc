// Request times by route, labels in traces, and Server-Timing.
#include <gmock/gmock.h>
#include <gort/stats.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <numeric>

#include "harness.h"

namespace gort::http::test {
namespace {

class Timing : public ServerTest {
 protected:
  void startWaiting(ServerOptions options) {
    make(std::move(options)).route("GET /wait/", [](const Request&, Response&) {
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
  startWaiting({});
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
  startWaiting({});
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
  startWaiting({.serverTiming = true});
  Client client(port());
  const std::string value = client.get("/wait/?a&timing=1").header("Server-Timing").value();
  double queued = 0, running = 0, preempted = 0, blocked = 0, parked = 0;
  // NOLINTNEXTLINE(cert-err34-c): the count of conversions is checked
  ASSERT_EQ(std::sscanf(value.c_str(),
                        "queued;dur=%lf, running;dur=%lf, preempted;dur=%lf, blocked;dur=%lf, "
                        "parked;dur=%lf",
                        &queued, &running, &preempted, &blocked, &parked),
            5);
  EXPECT_GE(blocked, 3);
  EXPECT_GT(queued + running + preempted + blocked + parked, 7.99);
  EXPECT_TRUE(client.send(get("/echo", "server-timing: 1\r\n")).reply().header("Server-Timing"));
  EXPECT_FALSE(client.get("/echo?xtiming=1&timing=10").header("Server-Timing"));
}

TEST_P(Timing, ServerTimingIsOffUnlessTheProgramAllowsIt) {
  startWaiting({});
  EXPECT_FALSE(Client(port()).get("/echo?timing=1").header("Server-Timing"));
}

}  // namespace
}  // namespace gort::http::test
