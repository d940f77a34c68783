#pragma once

#include <functional>

#include "options.h"
#include "request.h"
#include "results.h"

namespace gort::load {

/// Sends `request` on schedule until all have ended, the time is up, or SIGINT or SIGTERM comes.
/// Calls `onProgress` once a second. Throws if it cannot connect at the start.
Results generateLoad(const Options& options, const Request& request,
                     const std::function<void(const Results&)>& onProgress);

}  // namespace gort::load
