#include "sched/slice.h"

#include <utility>

#include "sched/netpoll.h"

namespace gort::detail {
namespace {

// A G that has parked in time this often in a row is expected to do so again.
constexpr std::uint8_t kPromptRunsToTrust = 8;

void beginLongSlice(Sched& sched, P& p, const G& g, Lane lane, Nanos now) noexcept {
  const Lanes waiting = p.lanesWithWork() | sched.global.lanesWithWork();
  Nanos length = g.sliceLeft;
  for (int above = kOrdinary; above < lane; ++above) {
    if ((waiting & bit(above)) != 0) length = std::min(length, p.shares[above].debt());
  }
  const Share& owed = p.shares[kWoken];
  const Nanos guard = owed.isTheirTurn() ? std::min(owed.debt(), length) : 0;
  p.slice.guard = guard;
  p.slice.length = length;

  Nanos lookAt = std::min(now + length, p.timers.next());
  const bool another = std::exchange(p.lastLong, &g) != &g;
  if (g.held && now < sched.convoyUntil) {
    // If the G before it was stopped inside a lock, this one will block at once.
    const Policy& policy = sched.policy;
    lookAt = std::min(lookAt, now + (another ? policy.firstSlice / 2 : 2 * policy.probation));
  }
  if (guard > 0 || (waiting & bit(kWoken)) != 0) lookAt = now + guard;
  const Nanos watchAt = pollerIsUnattended(sched) ? now + guard : kNever;
  sched.alarm.longSliceBegins(now, lookAt, watchAt);
}

// An echo between two stretches of a hog. Bringing the alarm forward and back would reprogram the
// hardware timer twice, which in a virtual machine costs as much as the preemption.
bool needsNoAlarm(Sched& sched, const P& p, Nanos now) noexcept {
  const Lanes waiting = p.lanesWithWork() | sched.global.lanesWithWork();
  return waiting != 0 && (waiting & ~below(kOrdinary)) == 0 &&
         sched.alarm.isWatchingUntil(std::min(now + sched.policy.timeSlice, p.timers.next()));
}

// Whether a G stopped after its first slice would be the very next to run, as newly long.
bool mayJoinTurns(const Sched& sched, const P& p) noexcept {
  return (p.lanesWithWork() | sched.global.lanesWithWork()) == bit(kLong) &&
         !p.shares[kNewlyLong].isTheirTurn();
}

void beginWokenSlice(Sched& sched, P& p, G& g, Nanos now) noexcept {
  const Policy& policy = sched.policy;
  const bool ranLongLastTime = g.promptRuns == 0 && g.preemptions > 0;
  const bool trusted = g.promptRuns == kPromptRunsToTrust;
  if (!trusted) ++g.promptRuns;
  if (ranLongLastTime && mayJoinTurns(sched, p)) {
    p.slice.length = policy.firstSlice + policy.probation;
    const Nanos watchAt = pollerIsUnattended(sched) ? now + policy.firstSlice : kNever;
    sched.alarm.longSliceBegins(now, std::min(now + p.slice.length, p.timers.next()), watchAt);
  } else if (!trusted || !needsNoAlarm(sched, p, now)) {
    sched.alarm.shortSliceBegins(now);
  }
}

}  // namespace

void beginSlice(Sched& sched, P& p, G& g, Lane lane, Nanos now) noexcept {
  const Policy& policy = sched.policy;
  Slice& slice = p.slice;
  if (slice.lane > kOrdinary && now - slice.start > policy.firstSlice) ++p.counters.longRuns;
  ++slice.tick;
  ++p.sincePoll;
  p.inherited = 0;
  p.ioCalls = 0;
  slice.start = now;
  slice.lane = lane;
  if (lane > kOrdinary) return beginLongSlice(sched, p, g, lane, now);
  slice.guard = policy.demand() ? policy.firstSlice : policy.timeSlice;
  slice.length = lane == kWoken ? policy.firstSlice : policy.timeSlice;
  if (now == 0) {
    sched.alarm.attend();
  } else if (lane == kWoken) {
    beginWokenSlice(sched, p, g, now);
  } else {
    sched.alarm.shortSliceBegins(now);
  }
}

Nanos joinedPart(const Policy& policy, const P& p, Nanos time) noexcept {
  const bool joined = p.slice.lane == kWoken && p.slice.length > policy.firstSlice;
  return joined ? std::max<Nanos>(time - policy.firstSlice, 0) : 0;
}

}  // namespace gort::detail
