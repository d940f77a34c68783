// Runs the steps that the search asks for, each against a server that has caught up.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "generator.h"
#include "search.h"

namespace gort::load {

struct Sweep {
  std::vector<Step> steps;  ///< Those that ran to their end.
  Limit limit = Limit::kInterrupted;
  std::string fault;  ///< What went wrong, with kUnreachable.
};

struct Swept {
  Sweep sweep;
  Results results;  ///< Of the best step that held, or else of the last.
};

/// Needs options.maxSlowdown.
/// Fails: throws std::runtime_error if a URL has no base time, or if the first step cannot connect.
Swept sweepRates(const Options& options, std::span<const Target> targets,
                 const OnProgress& onProgress, const std::function<void(const Step&)>& onStep);

}  // namespace gort::load
