// The command line.
#pragma once

#include <optional>
#include <ostream>
#include <span>

#include "clock.h"
#include "request.h"
#include "schedule.h"

namespace gort::load {

struct Options {
  RequestSpec request;
  Pace pace;
  Duration timeout = std::chrono::seconds(5);
  Duration delay{};
  Duration spin = std::chrono::microseconds(200);
  std::size_t connections = 16;
  std::size_t maxConnections = 10'000;
  bool json = false;
  bool quiet = false;
};

/// Returns nothing if it only wrote the help or the version to `out`.
/// Throws std::invalid_argument, with one line that names the cause.
std::optional<Options> parseOptions(std::span<const char* const> argv, std::ostream& out);

}  // namespace gort::load
