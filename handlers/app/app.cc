// Puts gort-echo together. The main server runs on goroutines; the admin server, the signal watcher
// and the log run on plain threads.
#include "app.h"

#include <gort/internal/json_text.h>
#include <gort/internal/plain_thread.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <utility>

#include "descriptors.h"
#include "listeners.h"
#include "memory_use.h"
#include "schedtrace.h"

namespace gort::app {
namespace {

// Threads inherit the mask, so a stop signal waits for the server's own thread.
void prepareSignals() noexcept {
  sigset_t signals;
  sigemptyset(&signals);
  // SIGPIPE is blocked rather than ignored: sendFile then need not unblock it each time.
  for (const int number : {SIGTERM, SIGINT, SIGPIPE}) sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::optional<tls::Identity> loadIdentity(const Config& config) try {
  if (config.tlsCert.empty()) return std::nullopt;
  return tls::Identity(config.tlsCert, config.tlsKey, config.tlsClientCa);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(
      std::string("cannot serve TLS (--tls-cert, --tls-key, --tls-client-ca): ") + error.what());
}

admin::Load dashboardLoad() {
  admin::Load load{.blocker = "/block?ms=50"};
  for (const std::string kind : {"loop", "calls", "hash", "alloc"}) {
    load.hogs.push_back({kind, "/cpu?kind=" + kind + "&ms=300000"});
  }
  for (const std::string ms : {"0.1", "0.3", "1", "3", "10", "30"}) {
    load.sized.push_back("/cpu?ms=" + ms);
  }
  return load;
}

class App {
 public:
  App(const Config& config, std::size_t descriptorLimit, Listeners listeners)
      : config_(config),
        descriptorLimit_(descriptorLimit),
        maxConnections_(config.maxConnections.value_or(connectionsWithin(descriptorLimit))),
        log_(STDERR_FILENO, config.logLevel, config.logFormat),
        identity_(loadIdentity(config)),
        server_(mainOptions()),
        listeners_(std::move(listeners)),
        admin_(admin::start(server_, adminOptions())) {
    handlers::addRoutes(server_, config.handlers);
    server_.route("GET /metrics", admin_.metrics());
  }

  [[noreturn]] void run() noexcept {
    try {
      gort::run(runtimeOptions(), [this] { serve(); });
    } catch (const std::exception& error) {
      printFatal(error.what());
      exitNow(EXIT_FAILURE);
    }
    exitAfterDrain("stopped", LogLevel::kInfo);
  }

 private:
  Options runtimeOptions() noexcept {
    static Log& log = log_;
    Options options = config_.runtime;
    options.onWarning = [](std::string_view text) noexcept {
      log.writeParts(LogLevel::kWarn, {text});
    };
    options.onRest = returnFreeMemory;
    return options;
  }

  http::ServerOptions mainOptions() {
    http::ServerOptions options = config_.server;
    options.serverTiming = true;
    options.maxConnections = maxConnections_;
    options.onProblem = [this](const http::Problem& problem) { logProblem(problem); };
    return options;
  }

  admin::Options adminOptions() {
    std::vector<std::string> hosts = config_.adminHosts;
    if (config_.admin) hosts.push_back(*config_.admin);
    const admin::Metric dropped{.name = "gort_log_dropped_lines_total",
                                .read = [this] { return static_cast<double>(log_.dropped()); },
                                .labels = {{"log", "server"}}};
    return {.address = "",
            .listener = std::move(listeners_.admin),
            .hosts = std::move(hosts),
            .metrics = {dropped},
            .accessLog = config_.accessLog,
            .accessLogFormat = config_.logFormat,
            .probe = "/echo",
            .controls = true,
            .load = dashboardLoad()};
  }

  void logProblem(const http::Problem& problem) {
    const bool ours = problem.source != http::Problem::Source::kClient;
    log_.write(ours ? LogLevel::kError : LogLevel::kInfo, problem.message);
  }

  /// The first goroutine.
  void serve() {
    log_.write(LogLevel::kDebug, "procs " + std::to_string(procs()) + ", descriptor limit " +
                                     std::to_string(descriptorLimit_));
    for (auto& [listener, port] : listeners_.main) {
      const net::Address address = server_.listen(
          std::move(listener), {port.tls ? identity_ : std::nullopt, port.proxyProtocol});
      log_.write(LogLevel::kInfo, "listening on " + address.toString() +
                                      (port.tls ? " with TLS" : "") +
                                      (port.proxyProtocol ? " for the PROXY protocol" : ""));
    }
    if (const auto address = admin_.address()) {
      log_.write(LogLevel::kInfo, "admin on " + address->toString());
    }
    for (const std::string& name : config_.unknownVariables) {
      log_.write(LogLevel::kWarn,
                 "ignoring " + admin::quoteJson(name) + ", which stands for no flag (see --help)");
    }
    if (config_.schedTrace.count() > 0)
      admin::startPlainThread("gort-schedtrace", [this] {
        traceScheduler(config_.schedTrace);
      }).detach();
    blocking([] { ::sd_notify(0, "READY=1"); });
    (void)server_.serveUntilSignal(stopOptions());
  }

  [[noreturn]] void traceScheduler(std::chrono::nanoseconds period) {
    const auto start = Clock::now();
    for (auto next = start;; std::this_thread::sleep_until(next)) {
      const auto now = Clock::now();
      const auto since = std::chrono::duration_cast<std::chrono::milliseconds>(now - start);
      try {
        log_.write(LogLevel::kInfo, schedTraceLine(since, snapshot()));
      } catch (const std::bad_alloc&) {  // this period goes without a line
      }
      next = std::max(next + period, now);
    }
  }

  http::StopOptions stopOptions() {
    const auto onSignal = [this](std::string_view name) {
      log_.writeParts(LogLevel::kInfo, {name, ": draining; Ctrl-C now exits at once"});
      ::sd_notify(0, "STOPPING=1");
    };
    const auto onCut = [this](bool interrupted) {
      exitAfterDrain(interrupted ? "SIGINT" : "--drain-timeout is over", LogLevel::kWarn);
    };
    return {.delay = config_.drainDelay,
            .timeout = config_.drainTimeout,
            .onSignal = onSignal,
            .onCut = onCut};
  }

  [[noreturn]] void exitAfterDrain(std::string_view cause, LogLevel level) {
    const std::uint64_t cut = server_.stats().cutConnections;
    if (cut == 0 && level == LogLevel::kInfo) {
      log_.write(level, cause);
    } else {
      log_.writeParts(LogLevel::kWarn,
                      {cause, ": exiting; connections cut: ", std::to_string(cut)});
    }
    exitNow(cut == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
  }

  // No destructors and no exit handlers: other threads still use this object, and OpenSSL.
  [[noreturn]] void exitNow(int status) noexcept {
    if (!admin_.flushAccessLog()) {
      log_.write(LogLevel::kWarn, "the access log's reader has not taken the last lines");
    }
    if (const std::uint64_t dropped = admin_.droppedAccessLines()) {
      log_.writeParts(LogLevel::kWarn,
                      {"dropped ", std::to_string(dropped), " lines of the access log"});
    }
    log_.flush();
    std::_Exit(status);
  }

  const Config& config_;
  const std::size_t descriptorLimit_;
  const std::size_t maxConnections_;
  Log log_;
  const std::optional<tls::Identity> identity_;
  http::Server server_;
  Listeners listeners_;
  admin::Admin& admin_;
};

}  // namespace

void serve(const Config& config) {
  prepareSignals();
  returnLargeAllocations();
  if (config.admin != "off" || !config.tlsCert.empty()) keepArenasApart();
  const std::size_t descriptorLimit = prepareDescriptors();
  App(config, descriptorLimit, openListeners(config)).run();
}

void printFatal(std::string_view message) {
  std::string line(message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  std::fprintf(stderr, "gort-echo: %s\n", line.c_str());
}

}  // namespace gort::app
