// Turns trace events into what the page draws, within a budget.
//
// A flood makes hundreds of thousands of events a second. So each slice has room for some detail,
// and once that is spent, short runs are merged into bundles and marks are only counted. Long runs
// and bundles are bounded by the time that they take, so every busy moment is still shown.
#pragma once

#include <gort/stats.h>
#include <gort/trace.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace gort::admin::live {

/// One goroutine's stretch on a P, however many turns that is.
struct Run {
  int proc = 0;
  int thread = -1;
  std::uint64_t goroutine = 0;
  Label label;
  int firstLevel = 0;
  int level = 0;  ///< Of its latest turn.
  Clock::time_point start;
  Clock::time_point end;
  /// The event that made it runnable, if that was seen: kWake, kYield, kSwitch or kHold.
  std::optional<TraceEvent> readied;
  /// The event that ended it, unless it goes on.
  std::optional<TraceEvent> ended;
  /// Its longest time inside blocking(), with the P.
  Clock::time_point blockedAt;
  Clock::duration blocked{};
};

/// Short runs of one label on a P. Those of other labels may have come in between.
struct Bundle {
  int proc = 0;
  Clock::time_point start;
  Clock::time_point end;
  Clock::duration busy{};
  Label label;
  int runs = 0;
  int preemptions = 0;
};

struct TimelineSlice {
  std::vector<Run> runs;
  std::vector<Bundle> bundles;
  std::vector<TraceEvent> marks;  ///< Steals, and wake-ups by the netpoller.
  std::uint64_t events = 0;
  std::uint64_t marksLeftOut = 0;
};

class Timeline {
 public:
  /// Runs and marks in a slice before the detail is spent.
  static constexpr std::size_t kDetail = 400;
  /// How far beyond that preemptions, handoffs and steals may go, which a flood must not hide.
  static constexpr std::size_t kDetailForRare = 100;

  /// `now` tells what was running before the first event.
  Timeline(const Snapshot& now, Clock::time_point start);

  void add(std::span<const TraceEvent> events);
  /// Forgets what is under way, since the events that ended it may be lost.
  void forget();
  /// What has been added since the last cut, and the runs that go on, up to `now`.
  TimelineSlice cut(Clock::time_point now);

 private:
  struct Lane {
    std::optional<Run> run;
    std::optional<Clock::time_point> blockedSince;
    std::vector<Bundle> bundles;  // open, the oldest first
  };

  void add(const TraceEvent& event);
  void begin(Lane& lane, const TraceEvent& event);
  void finish(Lane& lane, const TraceEvent& event);
  void addToBundle(Lane& lane, const Run& run);
  void closeBundles(Lane& lane);
  void mark(const TraceEvent& event);
  bool hasRoomFor(const TraceEvent& event) const noexcept;
  Clock::duration grain() const noexcept;
  TraceEvent& readiedSlot(std::uint64_t goroutine) noexcept;

  std::vector<Lane> lanes_;
  std::vector<TraceEvent> readied_;  // by goroutine id; a collision only loses a waiting time
  TimelineSlice slice_;
};

}  // namespace gort::admin::live
