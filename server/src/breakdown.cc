#include "breakdown.h"

#include <gort/internal/section.h>
#include <gort/run.h>

#include <algorithm>
#include <bitset>

namespace gort::http::detail {
namespace {

using gort::detail::forEachRecentRun;
using gort::detail::waitsForP;
using Span = gort::detail::Timesheet::Span;

constexpr Nanos kWorthExplaining = 500 * gort::detail::kMicro;

Nanos partOf(Nanos whole, double fraction) noexcept {
  return static_cast<Nanos>(static_cast<double>(whole) * fraction);
}

double ratioOf(Nanos part, Nanos whole) noexcept {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

Nanos waitWithin(const Breakdown& time, Nanos from, Nanos to) noexcept {
  const std::span<const Span> spans = time.spans.all();
  Nanos wait = 0;
  auto span = std::ranges::upper_bound(spans, from, {}, &Span::from);
  for (span -= span != spans.begin(); span != spans.end() && span->from < to; ++span) {
    const Nanos end = span + 1 != spans.end() ? span[1].from : time.to;
    if (waitsForP(span->phase)) wait += std::min(end, to) - std::max(span->from, from);
  }
  return wait;
}

/// What the Ps did during a request's waits, in the time of all Ps together.
class Rivals {
 public:
  Rivals(Breakdown& time, std::uint64_t own) noexcept : time_(time) {
    const auto visit = [this, own](const Runs& runs) {
      if (runs.goroutine != own || runs.count > 1) add(runs);
    };
    const Nanos since = forEachRecentRun(time.from, time.to, std::cref(visit));
    whole_ = std::max(waitWithin(time, since, time.to) * procs(), busy_);
  }

  /// The part of the waits in which nothing was computed.
  double unused() const noexcept { return whole_ > 0 ? 1 - ratioOf(busy_ - lost_, whole_) : 0; }

  /// Turns the times into parts of the request's wait.
  void finish(bool throttled) noexcept {
    const double scale = ratioOf(time_.waitForP(), throttled ? busy_ : whole_);
    for (Breakdown::Instead& each : time_.instead.all()) each.time = partOf(each.time, scale);
    std::ranges::sort(time_.instead.all(), std::greater(), &Breakdown::Instead::time);
  }

 private:
  void add(const Runs& runs) noexcept {
    const double inside = ratioOf(waitWithin(time_, runs.from, runs.to), runs.to - runs.from);
    if (inside <= 0) return;
    busy_ += partOf(runs.busy, inside);
    lost_ += partOf(runs.lost, inside);
    Breakdown::Instead& route = entryFor(runs.label);
    route.time += partOf(runs.busy, inside);
    auto seen = seen_[runs.goroutine % seen_.size()];
    if (runs.count > 1 || !seen) {
      route.goroutines += std::max(static_cast<std::uint32_t>(partOf(runs.count, inside)), 1U);
    }
    if (runs.count == 1) seen = true;
  }

  // With no room left, the least so far makes way.
  Breakdown::Instead& entryFor(Label label) noexcept {
    const std::span all = time_.instead.all();
    const auto known = std::ranges::find(all, label, &Breakdown::Instead::route);
    if (known != all.end()) return *known;
    if (time_.instead.full()) {
      return *std::ranges::min_element(all, {}, &Breakdown::Instead::time) = {label, 0, 0};
    }
    time_.instead.add({label, 0, 0});
    return time_.instead.all().back();
  }

  Breakdown& time_;
  Nanos whole_ = 0;
  Nanos busy_ = 0;
  Nanos lost_ = 0;
  std::bitset<4096> seen_;  // goroutines, by id; a collision counts two as one
};

// `fraction` of each wait for a P, and all the time off the CPU.
void blameQuota(Breakdown& time, double fraction) noexcept {
  const auto shareOf = [fraction](Phase phase) {
    return phase == Phase::kOffCpu ? 1 : waitsForP(phase) ? fraction : 0;
  };
  for (std::size_t i = 0; i < time.times.all.size(); ++i) {
    const Nanos part = partOf(time.times.all[i], shareOf(static_cast<Phase>(i)));
    time.times.all[i] -= part;
    time.times[Phase::kThrottled] += part;
  }
  const auto before = time.spans;
  time.spans.clear();
  for (const Span& span : before.all()) {
    const Nanos end = &span != &before.all().back() ? (&span)[1].from : time.to;
    const Nanos part = partOf(end - span.from, shareOf(span.phase));
    if (part > 0) time.spans.add({span.from, Phase::kThrottled, span.merged});
    if (span.from + part < end) time.spans.add({span.from + part, span.phase, span.merged});
  }
}

bool bundleRunsAround(SlowRequest& request, Nanos from, Nanos grain) noexcept {
  bool fits = true;
  request.around.clear();
  const auto visit = [&](Runs runs) {
    runs.busy =
        partOf(runs.busy, ratioOf(runs.to - std::max(runs.from, from), runs.to - runs.from));
    runs.from = std::max(runs.from, from);
    const std::span all = request.around.all();
    for (auto later = all.rbegin(); later != all.rend() && later->proc == runs.proc; ++later) {
      if (later->label != runs.label) continue;
      if (later->to - runs.from > grain) break;
      later->from = std::min(later->from, runs.from);
      later->busy += runs.busy;
      later->lost += runs.lost;
      later->count += runs.count;
      return;
    }
    fits &= !request.around.full();
    request.around.add(runs);
  };
  forEachRecentRun(from, request.time.to, std::cref(visit));
  return fits;
}

}  // namespace

void breakDown(const Arrival& arrival, const gort::detail::Timesheet& sheet, Nanos end,
               Breakdown& into) noexcept {
  into.from = arrival.at;
  into.to = end;
  into.times = sheet.times(end);
  const auto addWait = [&](Phase phase, Nanos from, Nanos to) {
    into.times[phase] += to - from;
    if (from < to) into.spans.add({from, phase, false});
  };
  addWait(arrival.before, arrival.at, arrival.noticed);
  addWait(Phase::kQueued, arrival.noticed, arrival.ran);
  for (const Span& span : sheet.spans()) into.spans.add(span);

  const Nanos offCpu = into.times[Phase::kOffCpu];
  if (into.waitForP() + offCpu < kWorthExplaining || !gort::detail::inGoroutine()) return;
  Rivals rivals(into, sheet.goroutine());
  const bool throttled = partOf(into.waitForP(), rivals.unused()) + offCpu >= kWorthExplaining &&
                         gort::detail::quotaHasBittenSince(into.from);
  if (throttled) blameQuota(into, rivals.unused());
  rivals.finish(throttled);
}

void findRunsAround(SlowRequest& request) noexcept {
  const Nanos total = request.time.total();
  const Nanos from = request.time.from - total / 8;
  if (bundleRunsAround(request, from, 0)) return;
  Nanos grain = total / 32;
  while (!bundleRunsAround(request, from, grain) && grain < total) grain *= 3;
}

std::string_view nameOf(Phase phase) noexcept {
  constexpr std::string_view kNames[] = {
      "accept",     "poll",      "queued",       "preempted",    "throttled", "pipeline",
      "running",    "off_cpu",   "blocked",      "thread_lock",  "mutex",     "request",
      "reply",      "sleep",     "socket_read",  "socket_write", "cond",      "semaphore",
      "wait_group", "chan_send", "chan_receive", "select"};
  static_assert(std::size(kNames) == gort::detail::kPhases);
  return kNames[static_cast<std::size_t>(phase)];
}

}  // namespace gort::http::detail
