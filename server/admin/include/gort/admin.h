// The dashboard, /debug/, /metrics and the access log of an http::Server. They run on plain
// threads, so they answer while every P is starved.
#pragma once

#include <gort/http.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gort::admin {

enum class LogFormat { kText, kJson };

/// One of the program's own numbers, for /metrics and the dashboard.
struct Metric {
  /// As Prometheus wants it. One that ends in `_total` is a counter, and any other a gauge.
  std::string name;
  std::string help;
  /// Called on plain threads, many times a second, until serve() returns.
  std::function<double()> read;
  /// Metrics with the same name must differ in these.
  std::map<std::string, std::string> labels;
};

/// What the dashboard may ask of the server to put it under load. Each is the target of a GET that
/// is answered with 200, such as `/report?rows=1000`.
struct Load {
  struct Hog {
    std::string name;
    std::string target;
  };
  /// Requests that compute for long, and stop when their client goes.
  std::vector<Hog> hogs;
  /// One that blocks its thread for a moment.
  std::string blocker;
  /// Some that compute for different times. Each is sent about three times a second.
  std::vector<std::string> sized;
};

struct Options {
  /// In any form that net::listen() takes, or empty for none. By default 127.0.0.1:6060, or a free
  /// port when that is taken. It asks for no password: whoever reaches it sees all.
  std::optional<std::string> address;
  /// In place of `address`.
  std::optional<net::Listener> listener;
  /// Host names under which it may be reached, besides localhost and that of `address`.
  std::vector<std::string> hosts;
  std::vector<Metric> metrics;

  /// A file to append a line to for each reply, `-` for the standard output, or empty for none.
  std::string accessLog;
  LogFormat accessLogFormat = LogFormat::kText;

  /// A cheap target, as for Load. While the dashboard is open it is asked for 200 times a second,
  /// to measure latency from outside. If empty, the dashboard sends nothing.
  std::string probe;
  /// Lets the dashboard change the number of Ps, preemption and handoff, and start `load`.
  bool controls = false;
  Load load;
};

/// It belongs to the server, and lives as long. Any goroutine or thread may use it.
class Admin {
 public:
  /// The one that it got, if it has any.
  virtual std::optional<net::Address> address() const noexcept = 0;
  /// Answers as /metrics does, for a route of the server itself.
  virtual http::Handler metrics() const = 0;

  /// Blocks until the access log is written, or for half a second, and returns whether it is. The
  /// server's destructor sees to that too, so it is for a program that ends without.
  virtual bool flushAccessLog() = 0;
  /// While 4 MiB of it are unread, lines are dropped.
  virtual std::uint64_t droppedAccessLines() const noexcept = 0;

 protected:
  ~Admin() = default;
};

/// Opens the address and the log now, and answers there for as long as `server.serve()` runs. Call
/// it once, before that. Throws: std::system_error, which names the address or the file;
/// std::invalid_argument for a malformed metric or target; std::logic_error if it is too late.
Admin& start(http::Server& server, Options options = {});

}  // namespace gort::admin
