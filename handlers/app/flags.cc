#include "flags.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace gort::app {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kGiB = 1024 * kMiB;

constexpr const char* kFooter = R"(
Durations read as 250ms, 1.5s or 1m30s; sizes as 512, 64k or 16MiB.
Each flag is also an environment variable: --max-body is GORT_MAX_BODY.
PORT=N stands for --listen :N, and GOMAXPROCS=N for --procs N.

Examples:
  gort-echo                             then: curl -d hello localhost:8080/echo
  gort-echo --listen :80 --root ./www   every address; files under /files/
  gort-echo --procs 1 --preempt off     then: curl 'localhost:8080/cpu?ms=5000'
                                        and see /echo wait for it)";

/// Stores a flag's value, and returns false if it is not acceptable.
struct Reader {
  std::string type;
  std::string expected;
  std::function<bool(const std::string&)> read;
};

template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

/// The number that is left once CLI11 has multiplied out the unit.
template <class Number>
std::optional<Number> parseWithUnit(std::string text, const CLI::Validator& units) {
  if (text.empty() || text[0] < '.' || text[0] > '9') return std::nullopt;
  try {
    if (!units(text).empty()) return std::nullopt;
  } catch (const CLI::ValidationError&) {
    return std::nullopt;  // its message names neither the flag nor the value
  }
  return parseNumber<Number>(text);
}

/// As in Go: one number with its unit, or the sum of several, such as 1m30s.
std::optional<double> parseMilliseconds(const std::string& text) {
  const std::map<std::string, double> inMs = {{"ns", 1e-6},  {"us", 1e-3},  {"ms", 1},
                                              {"s", 1e3},    {"sec", 1e3},  {"m", 60e3},
                                              {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  using Units = CLI::AsNumberWithUnit;
  const Units units(inMs, Units::Options(Units::UNIT_REQUIRED | Units::CASE_INSENSITIVE));
  constexpr const char* kDigits = "0123456789.";
  double sum = 0;
  std::size_t at = 0;
  do {
    const std::size_t next = text.find_first_of(kDigits, text.find_first_not_of(kDigits, at));
    const auto term = parseWithUnit<double>(text.substr(at, next - at), units);
    if (!term) return std::nullopt;
    sum += *term;
    at = next;
  } while (at != std::string::npos);
  return sum;
}

/// A switch in any of its usual spellings; nothing for another word.
std::optional<bool> parseSwitch(const std::string& text) {
  const std::map<std::string, bool> words = {{"on", true},  {"true", true}, {"yes", true},
                                             {"1", true},   {"off", false}, {"false", false},
                                             {"no", false}, {"0", false},   {"none", false}};
  const auto found = words.find(CLI::detail::to_lower(text));
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

template <class Target>
Reader text(Target& target, const char* type) {
  return {type, "a value", [&target](const std::string& value) {
            target = value;
            return !value.empty();
          }};
}

template <class Number, class Target>
Reader count(Target& target, Number max) {
  return {"N", "a whole number from 1 to " + std::to_string(max),
          [&target, max](const std::string& value) {
            const auto number = parseNumber<Number>(value);
            if (number) target = *number;
            return number && *number >= 1 && *number <= max;
          }};
}

Reader size(std::size_t& target, std::uint64_t min, std::uint64_t max, const std::string& range) {
  return {"SIZE", "a size from " + range + (min > 64 * kKiB ? ", such as 512MiB" : ", such as 64k"),
          [&target, min, max](const std::string& value) {
            const auto bytes = parseWithUnit<std::uint64_t>(value, CLI::AsSizeValue(false));
            target = bytes.value_or(0);
            return bytes && *bytes >= min && *bytes <= max;
          }};
}

Reader duration(nanoseconds& target, std::chrono::milliseconds min = 1ms) {
  return {"TIME", "a duration from " + std::to_string(min.count()) + "ms to 8760h, such as 1.5s",
          [&target, min](const std::string& value) {
            const auto ms = value == "0" ? 0 : parseMilliseconds(value);
            const std::chrono::duration<double, std::milli> time(ms.value_or(-1));
            if (!(time >= min && time <= 8760h)) return false;
            target = std::chrono::round<nanoseconds>(time);
            return true;
          }};
}

template <class Value>
Reader choice(Value& target, std::vector<std::pair<std::string, Value>> choices) {
  std::string names;
  for (const auto& entry : choices) names += (names.empty() ? "" : "|") + entry.first;
  return {names, "one of " + names, [&target, choices](const std::string& value) {
            const auto found = std::find_if(choices.begin(), choices.end(), [&](const auto& entry) {
              return entry.first == CLI::detail::to_lower(value);
            });
            if (found != choices.end()) target = found->second;
            return found != choices.end();
          }};
}

Reader onOff(bool& target) {
  return {"on|off", "on or off", [&target](const std::string& value) {
            const std::optional<bool> on = parseSwitch(value);
            target = on.value_or(target);
            return on.has_value();
          }};
}

Reader addressOrOff(std::optional<std::string>& target) {
  return {"ADDR|off", "an address or off", [&target](const std::string& value) {
            const std::optional<bool> on = value == "0" || value == "1" ? std::nullopt  // ports
                                                                        : parseSwitch(value);
            target = !on   ? std::optional(value)
                     : *on ? std::nullopt
                           : std::optional<std::string>("off");
            return !value.empty();
          }};
}

Reader directory(std::string& target) {
  return {"DIR", "a directory", [&target](const std::string& value) {
            target = value;
            return CLI::ExistingDirectory(value).empty();
          }};
}

Reader logTarget(std::string& target) {
  return {"[FILE|off]", "a file", [&target](const std::string& value) {
            const std::optional<bool> on = value.empty() ? true : parseSwitch(value);
            target = !on ? value : *on ? "-" : "";
            return true;
          }};
}

std::vector<std::string> itemsOf(const std::string& list) {
  std::vector<std::string> items = CLI::detail::split(list, ',');
  for (std::string& item : items) CLI::detail::trim(item);
  return items;
}

std::optional<Port> parsePort(const std::string& text) {
  const std::size_t end = text.starts_with("unix:") ? std::string::npos : text.find("://");
  if (end == std::string::npos) return text.empty() ? std::nullopt : std::optional(Port{text});
  Port port{text.substr(end + 3)};
  for (const std::string& word :
       CLI::detail::split(CLI::detail::to_lower(text.substr(0, end)), '+')) {
    if (word != "tls" && word != "proxy") return std::nullopt;
    (word == "tls" ? port.tls : port.proxyProtocol) = true;
  }
  return port;
}

Reader ports(std::vector<Port>& target) {
  return {
      "ADDR",
      "addresses with commas between them, each alone or after tls://, proxy:// or tls+proxy://",
      [&target](const std::string& value) {
        target.clear();
        return std::ranges::all_of(itemsOf(value), [&](const std::string& item) {
          const std::optional<Port> port = parsePort(item);
          return port && (target.push_back(*port), true);
        });
      }};
}

enum class Stars : bool { kRefused, kTaken };

Reader hostNames(std::vector<std::string>& target, Stars stars) {
  const std::string example = stars == Stars::kTaken ? "a.example, *.example or *" : "gort.example";
  return {"NAME,...", "host names with commas between them, such as " + example,
          [&target, stars](const std::string& value) {
            target = itemsOf(value);
            return std::ranges::all_of(target, [stars](std::string_view name) {
              if (stars == Stars::kTaken) {
                if (name == "*") return true;
                if (name.starts_with("*.")) name.remove_prefix(2);
                if (!name.ends_with(']') && name.find(':') != name.npos) return false;  // no port
              }
              return !name.empty() && name.find_first_of("/* ") == name.npos;
            });
          }};
}

Reader oneLine(std::string& target) {
  return {"TEXT", "text without control characters", [&target](const std::string& value) {
            target = value;
            return std::ranges::none_of(value,
                                        [](unsigned char c) { return c < ' ' || c == 0x7f; });
          }};
}

void apply(const std::string& source, const Reader& reader, const std::string& value) {
  // A file of variables that was saved on Windows leaves a CR behind each value.
  if (reader.read(CLI::detail::trim_copy(value))) return;
  throw UsageError(source + " takes " + reader.expected + ", not \"" + value + '"');
}

std::string environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): no threads yet
  return value != nullptr ? value : "";
}

/// Declares flags under one heading of --help.
class Section {
 public:
  Section(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  CLI::Option* add(const std::string& flag, const Reader& reader, const std::string& help) {
    std::string variable = "GORT_";
    for (const char c : flag.substr(2)) {
      variable += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
    }
    const auto read = [=](const std::string& value) {
      apply(environment(variable) == value && !value.empty() ? variable : flag, reader, value);
    };
    return app_.add_option_function<std::string>(flag, read, help)
        ->envname(variable)
        ->type_name(reader.type)
        ->group(heading_)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

void declareServing(CLI::App& app, Config& config) {
  Section section(app, "Serving");
  section
      .add("--listen", ports(config.listen),
           "HOST:PORT, PORT, :PORT for all, or unix:PATH, alone or after tls://, proxy:// or "
           "tls+proxy://; may be repeated [127.0.0.1:8080]")
      ->delimiter(',')
      ->join();
  section.add("--admin", addressOrOff(config.admin),
              "Dashboard, metrics and traces [127.0.0.1:6060, or a free port]");
  section
      .add("--admin-host", hostNames(config.adminHosts, Stars::kRefused),
           "More names that the admin address answers to [localhost]")
      ->delimiter(',')
      ->join();
  section.add("--tls-cert", text(config.tlsCert, "FILE"),
              "Serve HTTPS with this PEM certificate and its chain");
  section.add("--tls-key", text(config.tlsKey, "FILE"), "Its PEM key [in the certificate's file]");
  section.add("--tls-client-ca", text(config.tlsClientCa, "FILE"),
              "Require a client certificate that one of these has signed");
  section.add("--http2", onOff(config.server.http2), "By ALPN, and by prior knowledge [on]");
  section.add("--name", oneLine(config.handlers.name), "Shown with the host name in replies");
  section
      .add("--redirect-hosts", hostNames(config.handlers.redirectHosts, Stars::kTaken),
           "Other sites that /redirect-to may lead to; * for any [none]")
      ->delimiter(',')
      ->join();
  section.add("--root", directory(config.handlers.root), "Serve DIR under /files/");
  section.add("--dotfiles", onOff(config.handlers.dotfiles),
              "Serve names under --root that start with a dot [off]");
  section.add("--scratch", directory(config.handlers.scratch), "Where /disk works [/var/tmp]");
  section.add("--log-level",
              choice(config.logLevel, {{"debug", LogLevel::kDebug},
                                       {"info", LogLevel::kInfo},
                                       {"warn", LogLevel::kWarn},
                                       {"error", LogLevel::kError},
                                       {"off", LogLevel::kOff}}),
              "The least that is logged [info]");
  section.add("--log-format",
              choice(config.logFormat, {{"text", LogFormat::kText}, {"json", LogFormat::kJson}}),
              "Of the log on standard error, and of the access log [text]");
  section
      .add("--access-log", logTarget(config.accessLog),
           "A line for each reply; with no FILE, on standard output [off]")
      ->expected(0, 1);
  section.add("--schedtrace", duration(config.schedTrace),
              "Log the scheduler's state this often, at level info [never]");
}

void declareScheduler(CLI::App& app, Options& options) {
  Section section(app, "Scheduler");
  section.add("--procs", count(options.procs, kMaxProcs),
              "Number of Ps [the cores, capped by the cgroup]");
  section.add("--preempt",
              choice(options.preempt, {{"off", Preempt::kOff},
                                       {"cooperative", Preempt::kCooperative},
                                       {"go", Preempt::kGo},
                                       {"demand", Preempt::kDemand}}),
              "How a busy goroutine is made to give way [demand]");
  section.add("--handoff", onOff(options.handoff), "Take the P from a blocked thread [on]");
  section.add("--kernel-slice", onOff(options.shortKernelSlice),
              "Ask Linux 6.12+ to run sysmon ahead of busy threads [on]");
  section.add("--stack-size", size(options.stackSize, 64 * kKiB, kGiB, "64KiB to 1GiB"),
              "Address space for each goroutine's stack [8MiB]");
  section.add("--max-threads", count(options.maxThreads, 1'000'000),
              "Threads for handlers that are preempted or blocked [10000]");
}

void declareLimits(CLI::App& app, Config& config) {
  constexpr std::size_t kMostRequests = 100'000'000;
  Section section(app, "Limits");
  http::ServerOptions& server = config.server;
  section.add("--max-header", size(server.maxHeader, 64, 64 * kMiB, "64 to 64MiB"),
              "Of a request's head; beyond it 431 or 414 [64KiB]");
  section.add("--max-body", size(server.maxBody, 0, 1024 * kGiB, "0 to 1TiB"),
              "Of a request's body; beyond it 413 [64MiB]");
  section.add("--max-body-memory", size(server.maxBodyMemory, kMiB, 1024 * kGiB, "1MiB to 1TiB"),
              "For all bodies together; beyond it 503 [half the memory]");
  section.add("--max-cpu-requests", count(config.handlers.maxCpuRequests, kMostRequests),
              "In /cpu at once; beyond it 503 [1024]");
  section.add("--max-blocking-requests", count(config.handlers.maxBlockingRequests, kMostRequests),
              "In /block and /disk at once; beyond it 503 [4096]");
  section.add("--max-conns", count(config.maxConnections, kMostRequests),
              "Beyond it clients wait [from the descriptor limit]");
  section.add("--header-timeout", duration(server.headerTimeout), "For a request's head [10s]");
  section.add("--idle-timeout", duration(server.idleTimeout), "Between requests [75s]");
  section.add("--io-timeout", duration(server.ioTimeout),
              "Without progress on a body or a reply [60s]");
  section.add("--min-rate", size(server.minRate, 0, kGiB, "0 to 1GiB"),
              "Bytes a second that count as such progress [256]");
  section.add("--drain-delay", duration(config.drainDelay, 0ms),
              "At shutdown, go on accepting for load balancers [0]");
  section.add("--drain-timeout", duration(config.drainTimeout, 0ms),
              "For requests in flight at shutdown [25s]");
}

/// The variables that hosting platforms and Go users set. Ours win over them.
void applyConventions(const CLI::App& app, Config& config) {
  if (const std::string port = environment("PORT"); !port.empty() && app.count("--listen") == 0) {
    const auto isPort = [](const std::string& value) {
      return parseNumber<std::uint16_t>(value).has_value();
    };
    apply("PORT", {"", "a whole number from 0 to 65535", isPort}, port);
    config.listen = {{':' + port}};
  }
  if (const std::string procs = environment("GOMAXPROCS");
      !procs.empty() && app.count("--procs") == 0) {
    apply("GOMAXPROCS", count(config.runtime.procs, kMaxProcs), procs);
  }
}

/// With a certificate and no address that asks for TLS, all of them speak it.
void settleTls(Config& config) {
  const auto marked = std::ranges::find_if(config.listen, &Port::tls);
  if (!config.tlsCert.empty()) {
    if (marked != config.listen.end()) return;
    for (Port& port : config.listen) port.tls = true;
    return;
  }
  if (!config.tlsKey.empty()) throw UsageError("--tls-key needs --tls-cert");
  if (!config.tlsClientCa.empty()) throw UsageError("--tls-client-ca needs --tls-cert");
  if (marked != config.listen.end())
    throw UsageError("--listen tls://" + marked->address + " needs --tls-cert");
}

/// Kubernetes sets such variables for each service, and one may be named gort or gort-echo.
bool isServiceLink(const std::string& name, std::string_view value) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return has("_SERVICE_") || has("_PORT_") || value.starts_with("tcp://") ||
         value.starts_with("udp://");
}

std::vector<std::string> unknownVariables(const CLI::App& app) {
  std::vector<std::string> names;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    if (!name.starts_with("GORT_") || isServiceLink(name, environment(name))) continue;
    const auto reads = [&](const CLI::Option* option) { return option->get_envname() == name; };
    if (app.get_options(reads).empty()) names.push_back(name);
  }
  return names;
}

/// Leaves each flag's variable out of --help, whose footer gives the rule.
class Help : public CLI::Formatter {
 public:
  Help() { column_width(30); }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 ? "" : ' ' + option->get_type_name();
  }
};

}  // namespace

std::variant<Config, std::string> parseFlags(int argc, const char* const* argv) {
  Config config;
  CLI::App app("An HTTP echo server on gort, Go's G/M/P scheduler for C++.", "gort-echo");
  app.formatter(std::make_shared<Help>());
  app.footer(kFooter);
  app.set_version_flag("--version", "gort-echo " GORT_VERSION);
  declareServing(app, config);
  declareScheduler(app, config.runtime);
  declareLimits(app, config);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion& version) {
    return std::string(version.what()) + '\n';
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + " (see --help)");
  }
  applyConventions(app, config);
  settleTls(config);
  config.unknownVariables = unknownVariables(app);
  return config;
}

}  // namespace gort::app
