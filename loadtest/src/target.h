#pragma once

#include <optional>
#include <string>

#include "clock.h"
#include "request.h"

namespace gort::load {

/// One URL of the mix.
struct Target {
  std::string url;
  Request request;
  std::optional<Duration> base;  ///< What its latencies are divided by to give slowdowns.
  std::string baseFault;         ///< Why measuring it failed, if it did.
};

}  // namespace gort::load
