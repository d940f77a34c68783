#include "verdict.h"

#include <algorithm>

namespace gort::load {
namespace {

/// Lateness counts against the step anyway, so a little of it need not void a loose target.
bool keptRate(const Results& results, double maxSlowdown) {
  double tolerable = toSeconds(results.elapsed) / 100;
  for (const UrlResults& url : results.urls) {
    tolerable = std::min(tolerable, maxSlowdown * toSeconds(url.base.value()) / 10);
  }
  const bool late = results.sentLate() && toSeconds(results.lateness.percentile(0.99)) > tolerable;
  return !late && results.heldBack == 0;
}

Verdict judgeUrl(const UrlResults& url, const Results& all, double maxSlowdown) {
  if (url.planned() == 0) return Verdict::kUnsampled;
  const std::uint64_t mayMiss = url.planned() / 100;
  const double allowed = maxSlowdown * toSeconds(url.base.value());
  const double late = toSeconds(all.lateness.percentile(0.99));

  const std::uint64_t ignored = url.unanswered - url.unsent;
  if (url.errors + ignored > mayMiss) {
    if (ignored > url.errors) return Verdict::kUnanswered;
    return 2 * all.ownErrors > all.errors ? Verdict::kGenerator : Verdict::kErrors;
  }

  // Errors use up the 1% too, though they are in no histogram.
  const double fraction =
      static_cast<double>(url.planned() - mayMiss) / static_cast<double>(url.latency.count());
  const bool enough = url.errors + url.unanswered <= mayMiss;
  if (enough && toSeconds(url.latency.percentile(fraction)) <= allowed) return Verdict::kHeld;

  // What makes us late to send makes us as late to read, so that much is not held against the
  // server.
  if (toSeconds(url.sinceSend.percentile(0.99)) - late > allowed) return Verdict::kSlowdown;
  const bool ours = !keptRate(all, maxSlowdown) || late > allowed / 2;
  return ours ? Verdict::kGenerator : Verdict::kSlowdown;
}

}  // namespace

Step judgeStep(const Results& results, double maxSlowdown) {
  Step step{.rate = results.rate};
  if (!keptRate(results, maxSlowdown)) step.verdict = Verdict::kGenerator;
  for (std::size_t i = 0; i < results.urls.size(); ++i) {
    const UrlResults& url = results.urls[i];
    step.worstSlowdown = std::max(step.worstSlowdown, url.slowdown(0.99));
    if (const Verdict verdict = judgeUrl(url, results, maxSlowdown); verdict > step.verdict) {
      step.verdict = verdict;
      step.url = i;
    }
  }
  if (step.verdict == Verdict::kGenerator) step.url.reset();
  return step;
}

}  // namespace gort::load
