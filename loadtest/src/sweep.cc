#include "sweep.h"

#include <algorithm>
#include <stdexcept>

#include "probe.h"

namespace gort::load {
namespace {

RateRange rangeOf(const Options& options) {
  const double seconds = toSeconds(options.pace.duration);
  const double highest = std::min(options.maxRate, kMaxRequests / seconds);
  // Any rate under one request a step would repeat the same step.
  return {
      .lowest = std::max(kLowestRate, 1 / seconds), .first = options.pace.rate, .highest = highest};
}

}  // namespace

Swept sweepRates(const Options& options, std::span<const Target> targets,
                 const OnProgress& onProgress, const std::function<void(const Step&)>& onStep) {
  for (const Target& target : targets) {
    if (target.base) continue;
    throw std::runtime_error("cannot measure the base time of " + target.url + ": " +
                             target.baseFault);
  }

  Swept swept;
  Sweep& sweep = swept.sweep;
  const auto end = [&](Limit limit) {
    sweep.limit = limit;
    return std::move(swept);
  };
  for (bool abandoned = false;;) {
    const std::variant<double, Limit> move = nextMove(rangeOf(options), sweep.steps);
    if (const Limit* limit = std::get_if<Limit>(&move)) return end(*limit);

    Run run;
    try {
      const Recovery recovery = abandoned ? awaitRecovery(options, targets) : Recovery::kIdle;
      if (recovery == Recovery::kStillBusy) return end(Limit::kBacklog);
      if (recovery == Recovery::kInterrupted) return end(Limit::kInterrupted);
      // A doubled rate leaves a server at most one duration behind; twice that is to spare.
      const Duration linger = 2 * options.pace.duration;
      run = generateLoad(options, targets, std::get<double>(move), linger, onProgress);
    } catch (const std::runtime_error& error) {
      if (sweep.steps.empty()) throw;
      sweep.fault = error.what();
      return end(Limit::kUnreachable);
    }

    bool best = highestHeld(sweep.steps) == nullptr;
    if (!run.results.interrupted) {
      sweep.steps.push_back(judgeStep(run.results, options.maxSlowdown.value()));
      onStep(sweep.steps.back());
      best = best || highestHeld(sweep.steps) == &sweep.steps.back();
    }
    if (best) swept.results = std::move(run.results);
    if (run.interrupted) return end(Limit::kInterrupted);
    abandoned = run.abandoned;
  }
}

}  // namespace gort::load
