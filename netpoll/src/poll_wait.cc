// Waiting on a PollDesc: a goroutine parks in its slot, and a plain thread calls ppoll.
// Go counterpart: netpollblock, poll_runtime_pollSetDeadline.
#include <gort/internal/syscall.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "poll_desc.h"

namespace gort::net::detail {

using namespace gort::detail;

G* PollDesc::Side::poke() noexcept {
  G* g = slot.notify(PollSlot<G>::kPoke);
  // [poke-or-see] The thread publishes this descriptor and then checks what we are poking for.
  if (const int fd = wakeFd.load(); fd >= 0) {
    const std::uint64_t one = 1;
    rawSyscall(SYS_write, fd, &one, sizeof one);
  }
  return g;
}

Nanos PollDesc::Side::onTimer(Timer& self, Nanos, GList& woken) noexcept {
  auto& side = static_cast<Side&>(self);
  side.timerAt.store(0, std::memory_order_relaxed);  // covered by [slot-notify]
  if (G* g = side.poke()) append(woken, *g);
  return kNever;
}

// Returns false if `at` has passed.
bool PollDesc::Side::ensureTimer(Nanos at) noexcept {
  if (at == kNever) return true;
  const Nanos armed = timerAt.load(std::memory_order_relaxed);
  if (armed != 0 && armed <= at && pending()) return true;
  if (nanotime() >= at) return false;
  stop();
  timerAt.store(at, std::memory_order_relaxed);
  start(at);
  return true;
}

Result<> PollDesc::waitAsGoroutine(G& self, Direction direction, const Deadline& by) noexcept {
  Side& side = sides_[direction];
  const bool reading = direction == kRead;
  if (const auto error = ensureRegistered(self, reading ? EPOLLIN : EPOLLOUT)) return error;
  const Commit commit = [](G& g, void* slot) noexcept {
    return static_cast<PollSlot<G>*>(slot)->tryPark(g) ? Park::kSleep : Park::kResume;
  };
  for (;;) {
    const bool event = side.slot.flagged() && (side.slot.take() & PollSlot<G>::kEvent) != 0;
    if (closed()) return std::errc::operation_canceled;
    if (event || side.takeNudge()) return {};
    if (by.stopToken().stop_requested()) return std::errc::operation_canceled;
    if (!side.ensureTimer(toNanos(by.at()))) return std::errc::timed_out;
    park(self, reading ? WaitReason::kSocketRead : WaitReason::kSocketWrite, commit, &side.slot);
  }
}

Result<> PollDesc::waitAsThread(Side& side, short events, const Deadline& by) noexcept {
  if (side.wakeFd.load() < 0) {
    side.wakeFd.store(static_cast<int>(rawSyscall(SYS_eventfd2, 0, EFD_CLOEXEC | EFD_NONBLOCK)));
  }
  pollfd files[] = {{fd_, events, 0}, {side.wakeFd.load(), POLLIN, 0}};  // [poke-or-see]
  // Out of descriptors, nothing can wake us, so check now and then.
  const Nanos longest = files[1].fd >= 0 ? kNever : 10 * kMilli;
  for (;;) {
    if (closed()) return std::errc::operation_canceled;
    if (side.takeNudge()) return {};
    if (const std::error_code error = by.error()) return error;
    timespec left = toTimespec(std::clamp<Nanos>(toNanos(by.at()) - nanotime(), 0, longest));
    const long count = rawSyscall(SYS_ppoll, files, 2, &left, nullptr, 0);
    if (count < 0 && count != -EINTR) return systemError(count);
    if (count <= 0) continue;
    if (files[0].revents != 0) {
      noteHangUp(files[0].revents);
      return {};
    }
    std::uint64_t pokes = 0;
    rawSyscall(SYS_read, files[1].fd, &pokes, sizeof pokes);
  }
}

Result<> PollDesc::waitFor(Direction direction, short events, const Deadline& by) noexcept {
  const Section section(MayMove::kYes);
  if (G* self = section.g()) return waitAsGoroutine(*self, direction, by);
  return waitAsThread(sides_[direction], events, by);
}

Result<> PollDesc::waitStoppably(Direction direction, short events, const Deadline& by) noexcept {
  if (!by.stopToken().stop_possible()) return waitFor(direction, events, by);
  const auto poke = [&side = sides_[direction]] {
    const Section section(MayMove::kNo);
    if (G* g = side.poke()) ready(*g);
  };
  std::optional<std::stop_callback<decltype(poke)>> onStop(std::in_place, by.stopToken(), poke);
  const Result<> result = waitFor(direction, events, by);
  // Out of line, since it compares thread ids, which the compiler thinks constant.
  callOutOfLine([&onStop] { onStop.reset(); });
  return result;
}

Result<> PollDesc::wait(Direction direction, const Deadline& by) noexcept {
  return waitStoppably(direction, direction == kRead ? POLLIN : POLLOUT, by);
}

void PollDesc::nudge(Direction direction) noexcept {
  const Section section(MayMove::kNo);
  sides_[direction].nudged.store(true);
  if (G* g = sides_[direction].poke()) ready(*g);
}

Result<> PollDesc::waitPeerGone(const Deadline& by) noexcept {
  drained_ = false;  // we may take the event that a read would wait for
  while (!peerGone_.load(std::memory_order_acquire)) {
    const short events = (hangUps_.load() & EPOLLRDHUP) == 0 ? POLLRDHUP : 0;
    if (const Result<> waited = waitStoppably(kRead, events, by); !waited) return waited;
  }
  return {};
}

}  // namespace gort::net::detail
