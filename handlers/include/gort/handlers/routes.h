// The routes of gort-echo. docs/routes.md describes them.
#pragma once

#include <gort/http.h>

#include <string>

namespace gort::handlers {

struct Settings {
  /// Served under /files/; nothing is if it is empty.
  std::string root;
  /// Where /disk works.
  std::string scratch = "/var/tmp";
  /// Whether /files/ serves names that start with a dot.
  bool dotfiles = false;
};

/// Adds the routes of the main address. The first call calibrates /cpu, so make it on a plain
/// thread. Throws: std::runtime_error if the root cannot be served.
void addRoutes(http::Server& server, const Settings& settings);

/// Adds the routes of the admin address, which report on `observed`. None of them needs a P.
void addAdminRoutes(http::Server& admin, const http::Server& observed);

}  // namespace gort::handlers
