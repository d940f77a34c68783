#include "timeline.h"

#include <algorithm>
#include <utility>

namespace gort::admin::live {
namespace {

using EventKind = TraceEvent::Kind;

constexpr std::size_t kReadiedSlots = 16'384;

void noteBlock(Run& run, std::optional<Clock::time_point> since, Clock::time_point until) {
  if (!since || until - *since <= run.blocked) return;
  run.blockedAt = *since;
  run.blocked = until - *since;
}

bool isPreemption(EventKind kind) { return kind == EventKind::kSwitch || kind == EventKind::kHold; }

}  // namespace

Timeline::Timeline(const Snapshot& now, Clock::time_point start)
    : lanes_(now.procs.size()), readied_(kReadiedSlots) {
  for (const Snapshot::Proc& p : now.procs) {
    if (p.goroutine == 0) continue;
    lanes_[p.id].run = {.proc = p.id,
                        .thread = p.thread,
                        .goroutine = p.goroutine,
                        .label = p.label,
                        .firstLevel = p.level,
                        .level = p.level,
                        .start = start};
    if (p.state == "syscall") lanes_[p.id].blockedSince = start;
  }
}

void Timeline::add(std::span<const TraceEvent> events) {
  slice_.events += events.size();
  for (const TraceEvent& event : events) add(event);
}

void Timeline::add(const TraceEvent& event) {
  if (event.kind == EventKind::kWake) {
    readiedSlot(event.goroutine) = event;
    if (event.cause == TraceEvent::Cause::kNetpoll) mark(event);
    return;
  }
  if (event.proc < 0) return;
  if (std::cmp_greater_equal(event.proc, lanes_.size())) lanes_.resize(event.proc + 1);
  Lane& lane = lanes_[event.proc];
  if (event.kind == EventKind::kSteal) return mark(event);
  if (event.kind == EventKind::kRun) return begin(lane, event);
  if (!lane.run || lane.run->goroutine != event.goroutine) return;

  if (event.label != Label()) lane.run->label = event.label;
  if (event.kind == EventKind::kBlock) {
    lane.blockedSince = event.time;
  } else if (event.kind == EventKind::kUnblock) {
    noteBlock(*lane.run, std::exchange(lane.blockedSince, std::nullopt), event.time);
  } else if (event.kind == EventKind::kLevel) {
    lane.run->level = event.level();
  } else if (event.kind != EventKind::kLabel) {
    finish(lane, event);
  }
}

void Timeline::begin(Lane& lane, const TraceEvent& event) {
  lane.blockedSince.reset();
  lane.run = {.proc = event.proc,
              .thread = event.thread,
              .goroutine = event.goroutine,
              .label = event.label,
              .firstLevel = event.level(),
              .level = event.level(),
              .start = event.time};
  if (TraceEvent& slot = readiedSlot(event.goroutine); slot.goroutine == event.goroutine) {
    lane.run->readied = slot;
    slot.goroutine = 0;
  }
}

void Timeline::finish(Lane& lane, const TraceEvent& event) {
  Run& run = *lane.run;
  run.end = event.time;
  run.ended = event;
  noteBlock(run, lane.blockedSince, event.time);
  if (isPreemption(event.kind) || event.kind == EventKind::kYield) {
    readiedSlot(event.goroutine) = event;
  }
  if (hasRoomFor(event) || run.end - run.start >= grain()) {
    closeBundles(lane);
    slice_.runs.push_back(run);
  } else {
    addToBundle(lane, run);
  }
  lane.run.reset();
}

void Timeline::addToBundle(Lane& lane, const Run& run) {
  std::vector<Bundle>& open = lane.bundles;
  // Longer with more labels, so that a slice does not grow with them.
  if (!open.empty() && run.start - open.front().start >= grain() * std::ssize(open)) {
    closeBundles(lane);
  }
  const auto known = std::ranges::find(open, run.label, &Bundle::label);
  Bundle& bundle =
      known != open.end()
          ? *known
          : open.emplace_back(Bundle{.proc = run.proc, .start = run.start, .label = run.label});
  ++bundle.runs;
  bundle.end = run.end;
  bundle.busy += run.end - run.start;
  bundle.preemptions += isPreemption(run.ended->kind);
}

void Timeline::closeBundles(Lane& lane) {
  slice_.bundles.insert(slice_.bundles.end(), lane.bundles.begin(), lane.bundles.end());
  lane.bundles.clear();
}

void Timeline::mark(const TraceEvent& event) {
  if (hasRoomFor(event)) {
    slice_.marks.push_back(event);
  } else {
    ++slice_.marksLeftOut;
  }
}

bool Timeline::hasRoomFor(const TraceEvent& event) const noexcept {
  const bool rare = isPreemption(event.kind) || event.kind == EventKind::kHandoff ||
                    event.kind == EventKind::kSteal;
  return slice_.runs.size() + slice_.marks.size() < kDetail + (rare ? kDetailForRare : 0);
}

/// It grows with the Ps, so that a slice does not.
Clock::duration Timeline::grain() const noexcept {
  return std::chrono::milliseconds(1 + lanes_.size() / 4);
}

TraceEvent& Timeline::readiedSlot(std::uint64_t goroutine) noexcept {
  return readied_[goroutine % kReadiedSlots];
}

void Timeline::forget() {
  for (Lane& lane : lanes_) lane.run.reset();
  std::ranges::fill(readied_, TraceEvent());
}

TimelineSlice Timeline::cut(Clock::time_point now) {
  for (Lane& lane : lanes_) {
    closeBundles(lane);
    if (!lane.run) continue;
    Run& run = slice_.runs.emplace_back(*lane.run);
    run.end = std::max(now, run.start);
    noteBlock(run, lane.blockedSince, run.end);
  }
  return std::exchange(slice_, {});
}

}  // namespace gort::admin::live
