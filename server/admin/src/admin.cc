#include <gort/admin.h>
#include <gort/internal/http_text.h>
#include <gort/internal/observed.h>
#include <gort/internal/plain_thread.h>

#include <algorithm>
#include <stdexcept>

#include "access_log.h"
#include "metrics.h"
#include "routes.h"

namespace gort::admin {
namespace {

using http::detail::Observed;
using http::detail::printable;

constexpr std::size_t kConnections = 64;

std::optional<net::Listener> openListener(Options& options) {
  if (options.listener || options.address == "") return std::exchange(options.listener, {});
  const std::string address = options.address.value_or("127.0.0.1:6060");
  Result<net::Listener> listener = net::listen(address);
  if (!listener && !options.address) listener = net::listen("127.0.0.1:0");
  if (!listener) {
    throw std::system_error(listener.error(),
                            "admin::start: cannot listen on " + printable(address));
  }
  options.hosts.push_back(address);
  return *std::move(listener);
}

void checkTarget(const std::string& target) {
  const auto isVisible = [](char c) { return c > ' ' && c < 0x7f; };
  if (target.starts_with('/') && std::ranges::all_of(target, isVisible)) return;
  throw std::invalid_argument("admin::start: \"" + printable(target) +
                              "\" is not a percent-encoded path, such as /ping?from=dashboard");
}

void checkTargets(const Options& options) {
  for (const std::string& target : {options.probe, options.load.blocker}) {
    if (!target.empty()) checkTarget(target);
  }
  for (const Load::Hog& hog : options.load.hogs) checkTarget(hog.target);
  std::ranges::for_each(options.load.sized, checkTarget);
}

/// The admin address, while the observed server serves.
class Serving {
 public:
  Serving(const Observed& observed, const Options& options, net::Listener listener)
      : server_({.maxBody = std::size_t{64} << 10,
                 .maxConnections = kConnections,
                 .plainThreads = true,
                 .onProblem = observed.options().onProblem,
                 .http2 = false}) {  // each stream would take a thread
    addRoutes(server_, observed, options, server_.listen(std::move(listener)).isLoopback());
    thread_ = startPlainThread("gort-admin", [this] { server_.serve(); });
  }
  ~Serving() {
    server_.close();
    blocking([this] { thread_.join(); });
  }
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;

 private:
  http::Server server_;
  std::thread thread_;
};

class Attached final : public Admin, public http::detail::Companion {
 public:
  Attached(const Observed& observed, Options options)
      : observed_(observed), options_(std::move(options)) {
    options_.metrics.push_back({"gort_log_dropped_lines_total",
                                "Lines that a log could not write in time, or at all.",
                                [this] { return static_cast<double>(droppedAccessLines()); },
                                {{"log", "access"}}});
    checkMetrics(*observed, options_.metrics);
    checkTargets(options_);
    listener_ = openListener(options_);
    if (listener_) address_ = listener_->address();
    if (!options_.accessLog.empty()) log_.emplace(options_.accessLog, options_.accessLogFormat);
  }

  std::optional<net::Address> address() const noexcept override { return address_; }
  http::Handler metrics() const override { return metricsHandler(*observed_, options_.metrics); }
  bool flushAccessLog() override {
    return !log_ || blocking([this] { return log_->flush(); });
  }
  std::uint64_t droppedAccessLines() const noexcept override { return log_ ? log_->dropped() : 0; }

  std::function<void(const http::Access&)> accessLog() override {
    if (!log_) return {};
    return [this](const http::Access& access) { log_->write(access); };
  }
  std::shared_ptr<void> serve() override {
    if (!listener_) return nullptr;
    return std::make_shared<Serving>(observed_, options_, *std::move(listener_));
  }

 private:
  const Observed observed_;
  Options options_;
  std::optional<net::Listener> listener_;
  std::optional<net::Address> address_;
  std::optional<AccessLog> log_;
};

}  // namespace

Admin& start(http::Server& server, Options options) {
  const Observed observed(server);
  if (!observed.takesCompanion()) {
    throw std::logic_error("admin::start: called twice, or after serve()");
  }
  auto attached = std::make_unique<Attached>(observed, std::move(options));
  Admin& admin = *attached;
  observed.setCompanion(std::move(attached));
  return admin;
}

}  // namespace gort::admin
