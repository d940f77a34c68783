#pragma once

#include <functional>
#include <span>

#include "options.h"
#include "results.h"
#include "target.h"

namespace gort::load {

using OnProgress = std::function<void(const Results&)>;

struct Run {
  Results results;
  bool abandoned = false;    ///< It closed a connection on which a reply was still owed.
  bool interrupted = false;  ///< Unlike that of the results, also while it lingered.
};

/// The results of a run that has sent nothing yet.
Results blankResults(std::span<const Target> targets, double rate);

/// Sends the mix at `rate` until all requests have ended, the time is up, or SIGINT or SIGTERM
/// comes. Then waits up to `linger` for the replies that are still owed, without counting them.
/// Calls `onProgress` once a second. Throws std::runtime_error if it cannot connect at the start.
Run generateLoad(const Options& options, std::span<const Target> targets, double rate,
                 Duration linger, const OnProgress& onProgress);

}  // namespace gort::load
