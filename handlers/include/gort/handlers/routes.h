// The routes of gort-echo. docs/routes.md describes them.
#pragma once

#include <gort/http.h>

#include <cstddef>
#include <string>
#include <vector>

namespace gort::handlers {

struct Settings {
  /// Served under /files/; nothing is if it is empty.
  std::string root;
  /// Where /disk works.
  std::string scratch = "/var/tmp";
  /// Whether /files/ serves names that start with a dot.
  bool dotfiles = false;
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

/// Adds the routes of the main address, but for /metrics. The first call calibrates /cpu, so make
/// it on a plain thread. Throws: std::runtime_error if the root cannot be served.
void addRoutes(http::Server& server, const Settings& settings);

}  // namespace gort::handlers
