// The routes of gort-echo. docs/routes.md describes them.
#pragma once

#include <gort/http.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gort::handlers {

/// How many lines each log has dropped, for /metrics. Called from any thread; empty means none.
struct DroppedLines {
  std::function<std::uint64_t()> server;
  std::function<std::uint64_t()> access;
};

struct Settings {
  /// Served under /files/; nothing is if it is empty.
  std::string root;
  /// Where /disk works.
  std::string scratch = "/var/tmp";
  /// Whether /files/ serves names that start with a dot.
  bool dotfiles = false;
  DroppedLines droppedLines;
  /// Requests in /cpu at once, and in /block and /disk together. Beyond them: 503. Each may keep a
  /// thread, so their sum should stay below Options::maxThreads.
  std::size_t maxCpuRequests = 1024;
  std::size_t maxBlockingRequests = 4096;
  /// Shown with the host name in the replies that describe a request.
  std::string name;
  /// Where a client may have itself redirected, besides the host that it has asked: names,
  /// `*.NAME` for all below one, or `*`.
  std::vector<std::string> redirectHosts;
};

/// Adds the routes of the main address. The first call calibrates /cpu, so make it on a plain
/// thread. Throws: std::runtime_error if the root cannot be served.
void addRoutes(http::Server& server, const Settings& settings);

struct AdminSettings {
  /// Where the observed server listens. Without it, the dashboard sends no probe and no load.
  std::optional<net::Address> address;
  /// Whether it speaks TLS there.
  bool tls = false;
  /// Its ServerOptions::maxConnections, of which the dashboard takes only a part.
  std::size_t maxConnections = http::ServerOptions().maxConnections;
  /// Whether Options::procs is 0, so that an experiment ends with setProcs(0).
  bool procsFollowMachine = false;
  /// Whether the admin address is bound to loopback, so that any other IP address is foreign.
  bool loopbackOnly = false;
  /// Host names of the admin address, besides localhost.
  std::vector<std::string> hosts;
  DroppedLines droppedLines;
};

/// Adds the routes of the admin address, which report on `observed`. None of them needs a P.
void addAdminRoutes(http::Server& admin, const http::Server& observed);
void addAdminRoutes(http::Server& admin, const http::Server& observed,
                    const AdminSettings& settings);

}  // namespace gort::handlers
