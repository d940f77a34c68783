#include <gmock/gmock.h>

#include "handlers/fixture.h"
#include "workloads.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

class Routes : public RoutesTest {};
INSTANTIATE_TEST_SUITE_P(At, Routes, testing::Values(1, 2, 8), procsName);

/// The text of a field of a flat JSON object.
std::string field(const Reply& reply, const std::string& name) {
  const std::size_t at = reply.body.find('"' + name + "\":");
  if (at == std::string::npos) throw std::runtime_error("no " + name + " in " + reply.body);
  const std::size_t from = at + name.size() + 3;
  return reply.body.substr(from, reply.body.find_first_of(",}", from) - from);
}

TEST_P(Routes, EchoKeepsBytesAndTypeAndCannotRunInABrowser) {
  Client client(port());
  for (const char* path : {"/echo", "/any/thing"}) {
    const Reply reply = client.send(post(path, noise(999), "content-type: text/html\r\n")).reply();
    EXPECT_EQ(reply.body, noise(999));
    EXPECT_EQ(reply.header("Content-Type"), "text/html");
    EXPECT_EQ(reply.header("X-Content-Type-Options"), "nosniff");
    EXPECT_EQ(reply.header("Content-Security-Policy"), "sandbox");
  }
  EXPECT_EQ(client.send(post("/echo", "x")).reply().header("Content-Type"),
            "application/octet-stream");
  EXPECT_EQ(client.get("/echo").header("Content-Length"), "0");
}

TEST_P(Routes, OtherPathsEchoTheHeadOfARequestWithoutABody) {
  Client client(port());
  const std::string request = get("/a%0D%0Ab?<script>", "x-A: 1\r\nX-a: 2\r\n");
  const Reply reply = client.send(request).reply();
  EXPECT_EQ(reply.body, request);
  EXPECT_EQ(reply.header("Content-Type"), "text/plain; charset=utf-8");
  EXPECT_EQ(client.get("/a?q=café").body, get("/a?q=caf%C3%A9"));
}

TEST_P(Routes, CpuDoesTheSameWorkEachTime) {
  Client client(port());
  for (const std::string kind : {"loop", "calls", "hash", "alloc"}) {
    const Reply reply = client.get("/cpu?ms=2.5&kind=" + kind);
    EXPECT_EQ(field(reply, "kind"), '"' + kind + '"');
    EXPECT_EQ(field(reply, "ms"), "2.5");
    EXPECT_GT(std::stod(field(reply, "cpu_ms")), 0);
    EXPECT_GT(std::stod(field(reply, "wall_ms")), 0);
    EXPECT_THAT(field(reply, "preemptions"), ContainsRegex("^[0-9]+$"));
    EXPECT_EQ(field(client.get("/cpu?ms=2.5&kind=" + kind), "checksum"), field(reply, "checksum"));
    EXPECT_NE(field(client.get("/cpu?ms=0&kind=" + kind), "checksum"), field(reply, "checksum"));
  }
  EXPECT_EQ(field(client.get("/cpu"), "kind"), "\"loop\"");
}

TEST(Workloads, DoNothingOnceTheClientIsLost) {
  const std::atomic<bool> here{false};
  const std::atomic<bool> lost{true};
  for (const Workload work : {loopWork, callsWork, hashWork, allocWork}) {
    EXPECT_EQ(work(UINT64_MAX, lost), work(0, here));
    EXPECT_NE(work(1, here), work(0, here));
  }
  // SHA-256 of nothing starts e3 b0 c4 42 98 fc 1c 14.
  EXPECT_EQ(hashWork(0, here), 0x141cfc9842c4b0e3U);
}

TEST_P(Routes, BlockSleepsTheWholeTime) {
  Client client(port());
  const Reply announced = client.get("/block?ms=20");
  EXPECT_GE(std::stod(field(announced, "wall_ms")), 20);
  EXPECT_EQ(field(announced, "eintr"), "0");
  const std::uint64_t calls = stats().syscalls;
  EXPECT_GT(calls, 0U);

  const Reply bare = client.get("/block?ms=20&announce=0");
  EXPECT_GE(std::stod(field(bare, "wall_ms")), 20);
  EXPECT_EQ(field(bare, "announce"), "false");
  EXPECT_EQ(stats().syscalls, calls);
}

TEST_P(Routes, DiskLeavesNothingBehindAndNamesItsFailure) {
  Client client(port());
  for (const std::string kb : {"0", "1", "200"}) {
    EXPECT_EQ(field(client.get("/disk?kb=" + kb), "kb"), kb);
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch()));
  std::filesystem::remove(scratch());
  const Reply reply = client.get("/disk");
  EXPECT_EQ(reply.status, 500);
  EXPECT_THAT(reply.body, AllOf(HasSubstr("--scratch"), HasSubstr("No such file")));
}

TEST_P(Routes, BadParametersAreNamed) {
  Client client(port());
  const auto expectRefused = [&](const std::string& target, const std::string& start) {
    const Reply reply = client.get(target);
    EXPECT_EQ(reply.status, 400) << target;
    EXPECT_THAT(reply.body, StartsWith(start)) << target;
  };
  for (const std::string ms : {"abc", "-1", "nan", "inf", "", "1x", "600001", "1e999", "0x10"}) {
    expectRefused("/cpu?ms=" + ms, "ms must be a number from 0 to 600000");
    expectRefused("/block?ms=" + ms, "ms must be a number from 0 to 600000");
  }
  for (const std::string kb : {"-1", "1.5", "1048577", "99999999999999999999"}) {
    expectRefused("/disk?kb=" + kb, "kb must be a whole number from 0 to 1048576");
  }
  expectRefused("/block?announce=maybe", "announce must be");
  expectRefused("/cpu?kind=%0D%0A", R"(kind must be loop, calls, hash or alloc, not "\x0D\x0A")");
}

TEST_P(Routes, ProbesAnswer) {
  Client client(port());
  EXPECT_EQ(client.get("/healthz").body, "ok\n");
  EXPECT_EQ(client.get("/readyz").body, "ready\n");
}

}  // namespace
}  // namespace gort::handlers::test
