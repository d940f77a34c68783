// admin::start, as any program uses it.
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "admin/watched.h"

namespace gort::admin::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using AnyProgram = Watched;
INSTANTIATE_TEST_SUITE_P(On, AnyProgram, testing::Values(1), procsName);

TEST_P(AnyProgram, ByDefaultItIsOnLoopbackAndASecondOneFindsAnotherPort) {
  http::Server first, second;
  const net::Address one = admin::start(first).address().value();
  const net::Address two = admin::start(second).address().value();
  EXPECT_EQ(one.host(), "127.0.0.1");
  EXPECT_EQ(two.host(), "127.0.0.1");
  EXPECT_NE(one.port(), two.port());
  EXPECT_THROW(admin::start(first), std::logic_error);
  make();
  EXPECT_THAT([&] { admin::start(server(), {.address = one.toString()}); },
              ThrowsMessage<std::system_error>(HasSubstr(one.toString())));
  start();
}

TEST_P(AnyProgram, ByDefaultThePageSendsNothingAndChangesNothing) {
  make().route("GET /users/{id}", [](const Request&, Response&) {});
  startWatched({.load = {.hogs = {{"one", "/echo"}}}});
  Client page(adminPort());
  ASSERT_EQ(page.send("GET /debug/live HTTP/1.0\r\n\r\n").replyHead().status, 200);
  const auto nextLine = [&] {
    std::string line;
    while (!line.ends_with('\n')) line += page.read(1);
    return Json::parse(line);
  };
  const Json hello = nextLine();
  EXPECT_EQ(hello["probe"], nullptr);
  EXPECT_EQ(hello["controls"], false);
  EXPECT_EQ(hello["routes"], Json({"", "*", "/echo", "/users/{id}"}));
  for (const std::string change : {"hogs=1", "preempt=off", "procs=2"}) {
    EXPECT_EQ(ask("/debug/experiment?page=1&" + change, "POST").status, 403);
  }
  const Json frame = nextLine();
  EXPECT_EQ(frame["sched"]["preempt"], "demand");
  EXPECT_EQ(server().stats().acceptedConnections, 0U);

  server().shutdown();  // with the page open
  join();
  EXPECT_ANY_THROW(Client{adminPort()});
}

TEST_P(AnyProgram, ItsOwnMetricsAreServedBesideOurs) {
  make();
  startWatched(
      {.metrics = {{"jobs_total", "Jobs\\done.\n", [] { return 12'000'000; }, {{"queue", "a\"\n"}}},
                   {"heat", "", [] { return 0.5; }},
                   {"jobs_total", "", []() -> double { throw 1; }, {{"queue", "b"}}}}});
  Client client(port());
  EXPECT_EQ(client.get("/echo").status, 200);
  EXPECT_EQ(client.get("/none").status, 404);
  const std::string text = ask("/metrics").body;
  EXPECT_THAT(text, HasSubstr("\ngort_procs 1\n"));
  EXPECT_THAT(text, HasSubstr("\ngort_http_open_connections 1\n"));
  EXPECT_THAT(text, HasSubstr("\ngort_http_requests_total{code=\"2xx\"} 1\n"));
  EXPECT_THAT(text, HasSubstr("\ngort_http_requests_total{code=\"4xx\"} 1\n"));
  EXPECT_THAT(text,
              HasSubstr("# TYPE heat gauge\nheat 0.5\n"
                        "# HELP jobs_total Jobs\\\\done.\\n\n# TYPE jobs_total counter\n"
                        "jobs_total{queue=\"a\\\"\\n\"} 12000000\njobs_total{queue=\"b\"} NaN\n"));
}

TEST_P(AnyProgram, BadOptionsAreNamed) {
  const auto one = [] { return 1; };
  const auto refuses = [](Options options, const std::string& words) {
    http::Server server;
    EXPECT_THAT([&] { admin::start(server, std::move(options)); },
                ThrowsMessage<std::exception>(HasSubstr(words)));
  };
  refuses({.metrics = {{"jobs done", "", one}}}, "\"jobs done\" needs names of letters");
  refuses({.metrics = {{"jobs", "", one, {{"1", ""}}}}}, "needs names of letters");
  refuses({.metrics = {{"jobs"}}}, "no function");
  refuses({.metrics = {{"gort_procs", "", one}}}, "gort's own");
  refuses({.metrics = {{"jobs", "", one}, {"jobs", "", one}}}, "twice");
  refuses({.probe = "/a HTTP/1.1\r\n"}, "not a percent-encoded path");
  refuses({.accessLog = "/no/such/log"}, "/no/such/log: No such file");
  make();
  start();
}

TEST_P(AnyProgram, TheAccessLogHasTheIdOfServerTimingBesideTheProgramsOwn) {
  const std::string path = testing::TempDir() + "gort-access-" + std::to_string(::getpid());
  std::atomic<int> own = 0;
  make({.serverTiming = true, .onAccess = [&](const http::Access&) { ++own; }});
  Admin& admin = admin::start(server(), {.address = "", .accessLog = path});
  EXPECT_FALSE(admin.address());
  start();
  std::set<std::string> ids;
  for (int connection = 0; connection < 2; ++connection) {
    Client client(port());
    for (int i = 0; i < 2; ++i) {
      const std::string timing = client.get("/echo?timing=1").header("Server-Timing").value();
      ids.insert(timing.substr(timing.find("id;desc=") + 8));
    }
  }
  server().shutdown();
  join();
  while (!admin.flushAccessLog()) {
  }
  std::set<std::string> logged;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    logged.insert(line.substr(line.find(" id=") + 4));
  ::unlink(path.c_str());
  EXPECT_EQ(ids.size(), 4U);
  EXPECT_EQ(logged, ids);
  EXPECT_EQ(own, 4);
}

}  // namespace
}  // namespace gort::admin::test
