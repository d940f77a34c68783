#include "flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "descriptors.h"

namespace gort::app {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// NOLINTBEGIN(concurrency-mt-unsafe): these tests start no thread
class Flags : public testing::Test {
 protected:
  void SetUp() override { ::clearenv(); }
  static void set(const char* name, const char* value) { ::setenv(name, value, 1); }
};
// NOLINTEND(concurrency-mt-unsafe)

std::variant<Config, std::string> run(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "gort-echo");
  return parseFlags(static_cast<int>(arguments.size()), arguments.data());
}

Config parse(std::vector<const char*> arguments) {
  return std::get<Config>(run(std::move(arguments)));
}

std::vector<std::string> addressesOf(const Config& config) {
  std::vector<std::string> all;
  for (const Port& port : config.listen) all.push_back(port.address);
  return all;
}

TEST_F(Flags, HaveTheDocumentedDefaults) {
  const Config config = parse({});
  EXPECT_THAT(addressesOf(config), ElementsAre("127.0.0.1:8080"));
  EXPECT_EQ(config.admin, std::nullopt);
  EXPECT_EQ(config.runtime.procs, 0);
  EXPECT_EQ(config.runtime.preempt, Preempt::kDemand);
  EXPECT_TRUE(config.runtime.handoff);
  EXPECT_EQ(config.handlers.scratch, "/var/tmp");
  EXPECT_EQ(config.server.maxHeader, 64U << 10);
  EXPECT_EQ(config.server.maxBody, 64U << 20);
  EXPECT_EQ(config.handlers.maxCpuRequests, 1024U);
  EXPECT_EQ(config.handlers.maxBlockingRequests, 4096U);
  EXPECT_EQ(config.server.headerTimeout, 10s);
  EXPECT_EQ(config.server.idleTimeout, 75s);
  EXPECT_EQ(config.server.ioTimeout, 60s);
  EXPECT_EQ(config.server.minRate, 256U);
  EXPECT_EQ(config.drainTimeout, 25s);
}

TEST_F(Flags, TakeTheAccessLogAsASwitchOrAFile) {
  EXPECT_EQ(parse({}).accessLog, "");
  EXPECT_EQ(parse({"--access-log"}).accessLog, "-");
  EXPECT_EQ(parse({"--access-log", "--procs", "1"}).accessLog, "-");
  EXPECT_EQ(parse({"--access-log", "-"}).accessLog, "-");
  EXPECT_EQ(parse({"--access-log", "a.log"}).accessLog, "a.log");
  set("GORT_ACCESS_LOG", "true");
  EXPECT_EQ(parse({}).accessLog, "-");
  EXPECT_EQ(parse({"--access-log=off"}).accessLog, "");
}

TEST_F(Flags, TakeWordsInAnyCaseAndSwitchesInAnySpelling) {
  for (const char* off : {"OFF", "Off", "FALSE", "no", "none", "off\r"}) {
    const Config config = parse({"--access-log", off, "--handoff", off, "--admin", off});
    EXPECT_EQ(config.accessLog, "") << off;
    EXPECT_FALSE(config.runtime.handoff) << off;
    EXPECT_EQ(config.admin, "off") << off;
  }
  for (const char* on : {"ON", "True", "yes", "1"}) {
    const Config config = parse({"--access-log", on, "--dotfiles", on});
    EXPECT_EQ(config.accessLog, "-") << on;
    EXPECT_TRUE(config.handlers.dotfiles) << on;
  }
  EXPECT_EQ(parse({"--admin", "0"}).admin, "0");
  EXPECT_EQ(parse({"--admin", "on"}).admin, std::nullopt);
  EXPECT_EQ(parse({"--access-log", "My.log"}).accessLog, "My.log");
  EXPECT_EQ(parse({"--log-level", "WARN"}).logLevel, LogLevel::kWarn);
}

TEST_F(Flags, NoticeAMisspeltVariableButNotThoseOfKubernetes) {
  set("GORT_PROC", "2");
  set("GORT_PROCS", "2");
  set("GORT_PORT", "tcp://10.0.0.1:80");
  set("GORT_ECHO_SERVICE_HOST", "10.0.0.1");
  set("GORT_ECHO_PORT_80_TCP_PORT", "80");
  EXPECT_THAT(parse({}).unknownVariables, ElementsAre("GORT_PROC"));
}

TEST_F(Flags, AddUpAddressesAndHostNames) {
  set("GORT_LISTEN", "80, [::1]:81");
  EXPECT_THAT(addressesOf(parse({})), ElementsAre("80", "[::1]:81"));
  EXPECT_THAT(addressesOf(parse({"--listen", "[::1]:1", "--listen=2,:3"})),
              ElementsAre("[::1]:1", "2", ":3"));
  EXPECT_THAT(parse({"--admin-host", "a,b", "--admin-host", "c"}).adminHosts,
              ElementsAre("a", "b", "c"));
}

TEST_F(Flags, SayWhatEachAddressSpeaks) {
  EXPECT_THAT(
      parse({"--tls-cert", "c", "--listen", "1,tls://2,proxy://unix:/a,Proxy+TLS://4"}).listen,
      ElementsAre(Port{"1"}, Port{"2", true}, Port{"unix:/a", false, true}, Port{"4", true, true}));
  EXPECT_THAT(parse({"--tls-cert", "c", "--listen", "1,proxy://2"}).listen,
              ElementsAre(Port{"1", true}, Port{"2", true, true}));
  EXPECT_THAT(
      [] {
        parse({"--tls-client-ca", "c"});
      },
      ThrowsMessage<UsageError>(HasSubstr("--tls-cert")));
}

TEST_F(Flags, ReachTheScheduler) {
  const Options options = parse({"--procs=3", "--preempt", "cooperative", "--handoff", "off",
                                 "--kernel-slice", "off", "--stack-size", "1M"})
                              .runtime;
  EXPECT_EQ(options.procs, 3);
  EXPECT_EQ(options.preempt, Preempt::kCooperative);
  EXPECT_FALSE(options.handoff);
  EXPECT_FALSE(options.shortKernelSlice);
  EXPECT_EQ(options.stackSize, 1U << 20);
}

TEST_F(Flags, ReadDurationsAndSizesAsPeopleTypeThem) {
  const std::pair<const char*, std::chrono::nanoseconds> durations[] = {
      {"250ms", 250ms}, {"1.5s", 1500ms}, {"2m", 2min}, {"24h", 24h},   {"1500us", 1500us},
      {".5s", 500ms},   {"0", 0s},        {"0s", 0s},   {"1m30s", 90s}, {"1h 5min", 65min},
      {"2D", 48h},      {"30 s", 30s},    {"5s\r", 5s}};
  for (const auto& [text, time] : durations) {
    EXPECT_EQ(parse({"--drain-timeout", text}).drainTimeout, time) << text;
  }
  const std::pair<const char*, std::size_t> sizes[] = {
      {"0", 0}, {"512", 512}, {"64k", 65'536}, {"16MiB", 16 << 20}, {"8GB", 8ULL << 30}};
  for (const auto& [text, bytes] : sizes) {
    EXPECT_EQ(parse({"--max-body", text}).server.maxBody, bytes) << text;
  }
}

TEST_F(Flags, NameTheFlagAndValueThatAreWrong) {
  const std::pair<const char*, std::vector<const char*>> cases[] = {
      {"--procs", {"0", "-1", "1025", "two", "1.5", "99999999999"}},
      {"--preempt", {"sometimes"}},
      {"--handoff", {"2", "maybe"}},
      {"--max-body", {"-1", "big", "1x", "2TiB", "99999999999999999999", "16000000EiB"}},
      {"--max-header", {"0"}},
      {"--max-conns", {"0", "-5"}},
      {"--max-body-memory", {"0", "64k", "2TiB"}},
      {"--max-cpu-requests", {"0"}},
      {"--max-blocking-requests", {"0", "many"}},
      {"--stack-size", {"1k"}},
      {"--listen", {"quic://1"}},
      {"--redirect-hosts", {"http://a.test", "a.test:1", "a.*"}},
      {"--io-timeout",
       {"10", "0s", "-1s", "nans", "infs", "1e99h", "s", "1 day", "1m30", "1m-30s", "1..5s"}},
      {"--root", {"/dev/null"}},
      {"--scratch", {"/no/such/directory"}},
  };
  for (const auto& entry : cases) {
    for (const char* value : entry.second) {
      const std::string argument = std::string(entry.first) + '=' + value;
      EXPECT_THAT([&] { parse({argument.c_str()}); },
                  ThrowsMessage<UsageError>(AllOf(HasSubstr(entry.first), HasSubstr(value))));
    }
  }
  EXPECT_THAT([] { parse({"--nope"}); }, ThrowsMessage<UsageError>(HasSubstr("--nope")));
  EXPECT_THAT([] { parse({"--procs"}); }, ThrowsMessage<UsageError>(HasSubstr("--procs")));
}

TEST_F(Flags, WinOverOurVariablesWhichWinOverConventions) {
  set("PORT", "9000");
  set("GOMAXPROCS", "5");
  EXPECT_THAT(addressesOf(parse({})), ElementsAre(":9000"));
  EXPECT_EQ(parse({}).runtime.procs, 5);
  set("GORT_LISTEN", "9001");
  set("GORT_PROCS", "6");
  set("GORT_MAX_BODY", "1k");
  EXPECT_THAT(addressesOf(parse({})), ElementsAre("9001"));
  EXPECT_EQ(parse({}).runtime.procs, 6);
  EXPECT_EQ(parse({}).server.maxBody, 1024U);
  EXPECT_EQ(parse({"--procs", "1", "--procs", "7"}).runtime.procs, 7);
}

TEST_F(Flags, NameTheVariableThatIsWrong) {
  for (const char* name : {"PORT", "GOMAXPROCS", "GORT_IDLE_TIMEOUT"}) {
    SetUp();
    set(name, "many");
    EXPECT_THAT([] { parse({}); }, ThrowsMessage<UsageError>(HasSubstr(name)));
  }
}

TEST_F(Flags, GiveHelpAndVersion) {
  EXPECT_THAT(std::get<std::string>(run({"--help"})),
              AllOf(HasSubstr("--drain-timeout TIME"), HasSubstr("Examples:")));
  EXPECT_THAT(std::get<std::string>(run({"--version"})),
              testing::MatchesRegex("gort-echo [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Descriptors, SomeAreLeftOverAtAnyLimit) {
  EXPECT_EQ(connectionsWithin(64), 32U);
  EXPECT_EQ(connectionsWithin(20'000), 19'744U);
}

}  // namespace
}  // namespace gort::app
