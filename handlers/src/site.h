// What the routes know of the server that they run in.
#pragma once

#include <gort/http.h>

#include <stop_token>
#include <string>
#include <vector>

namespace gort::handlers {

struct Site {
  std::string hostname;
  std::string name;
  /// See Settings::redirectHosts.
  std::vector<std::string> redirectHosts;
  /// Stops when the server begins to shut down.
  std::stop_token drain;
};

}  // namespace gort::handlers
