// A PollDesc's life: from the pool, through its uses and its close, and back.
#include "poll_desc.h"

#include <gort/internal/syscall.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "epoll_poller.h"

namespace gort::net::detail {

using gort::detail::rawSyscall;
using gort::detail::spinLock;
using gort::detail::spinUnlock;

namespace {

// From mmap, so that accepting takes no lock of the allocator's.
constexpr std::size_t kSlabDescs = 256;
struct Pool {
  std::atomic<bool> lock{false};
  PollDesc* free = nullptr;
  PollDesc* unused = nullptr;
  std::size_t unusedCount = 0;
};
constinit Pool pool;

}  // namespace

Result<Socket> PollDesc::adopt(int fd, bool shared) noexcept {
  const Section section(MayMove::kNo);
  // The poller's own descriptors are opened now, while a lack of them can still be reported.
  std::error_code error = EpollPoller::instance().open();
  PollDesc* desc = nullptr;
  spinLock(pool.lock);
  if (!error && pool.free == nullptr && pool.unusedCount == 0) {
    const long memory = rawSyscall(SYS_mmap, nullptr, kSlabDescs * sizeof(PollDesc),
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory < 0) {
      error = systemError(memory);
    } else {
      pool.unused = reinterpret_cast<PollDesc*>(memory);
      pool.unusedCount = kSlabDescs;
    }
  }
  if (!error && pool.free != nullptr) {
    desc = std::exchange(pool.free, pool.free->nextFree_);
  } else if (!error) {
    desc = new (pool.unused++) PollDesc;
    --pool.unusedCount;
  }
  spinUnlock(pool.lock);
  if (desc == nullptr) {
    rawSyscall(SYS_close, fd);
    return error;
  }
  desc->fd_ = fd;
  desc->forksBefore_ = EpollPoller::instance().forks();
  desc->shared_ = shared;
  const std::uint64_t generation = (desc->state_.load() >> kGenerationShift) + 1;
  desc->state_.store(generation << kGenerationShift, std::memory_order_release);
  return Socket(desc);
}

void PollDesc::recycle() noexcept {
  const Section section(MayMove::kNo);
  for (Side& side : sides_) {
    if (side.pending()) side.stop();
    side.slot.take();
    side.nudged.store(false, std::memory_order_relaxed);
    if (side.wakeFd.load() >= 0) rawSyscall(SYS_close, side.wakeFd.exchange(-1));
  }
  drained_ = watching_ = nextByteSent_ = false;
  acceptedInARow = 0;
  pace = {};
  arrival = 0;
  peerGone_.store(false, std::memory_order_relaxed);
  registered_.store(0, std::memory_order_relaxed);
  hangUps_.store(0, std::memory_order_relaxed);
  spinLock(pool.lock);
  nextFree_ = std::exchange(pool.free, this);
  spinUnlock(pool.lock);
}

bool PollDesc::tryUse(std::optional<std::uint64_t> generation) noexcept {
  std::uint64_t state = state_.load(std::memory_order_relaxed);
  do {
    if ((state & kClosed) != 0) return false;
    if (generation && *generation != state >> kGenerationShift) return false;
  } while (!state_.compare_exchange_weak(state, state + 1, std::memory_order_acquire));
  return true;
}

void PollDesc::endUse() noexcept {
  const int fd = fd_;  // the owner may recycle us as soon as the count is down
  const bool shared = shared_ || hasBeenForked();
  const std::uint64_t before = state_.fetch_sub(1, std::memory_order_acq_rel);
  if ((before & (kClosed | kUses)) != (kClosed | 1)) return;
  {
    const Section section(MayMove::kNo);
    // Only the close of a socket's last descriptor takes it out of the epoll set.
    if (shared) {
      rawSyscall(SYS_epoll_ctl, EpollPoller::instance().readinessFd(), EPOLL_CTL_DEL, fd, nullptr);
    }
    rawSyscall(SYS_close, fd);
  }
  if ((before & kReleased) != 0) recycle();
}

void PollDesc::close() noexcept {
  if (!tryUse()) return;
  if ((state_.fetch_or(kClosed) & kUses) > 1) {
    const Section section(MayMove::kNo);
    GList woken;
    for (Side& side : sides_) {
      if (G* g = side.poke()) append(woken, *g);
    }
    gort::detail::ready(woken);
  }
  peerGone_.store(true, std::memory_order_release);
  endUse();
}

void Release::operator()(PollDesc* desc) const noexcept {
  desc->close();
  if ((desc->state_.fetch_or(PollDesc::kReleased) & PollDesc::kUses) == 0) desc->recycle();
}

bool PollDesc::hasBeenForked() const noexcept {
  return forksBefore_ != EpollPoller::instance().forks();
}

std::error_code PollDesc::ensureRegistered(G& self, std::uint32_t events) noexcept {
  EpollPoller& poller = EpollPoller::instance();
  if (const std::error_code error = poller.open()) return error;  // a fork has closed it
  gort::detail::usePoller(self, poller);
  const std::uint32_t stamp = poller.generation() << 16;
  const auto watched = [&](std::memory_order order) {
    const std::uint32_t word = registered_.load(order) ^ stamp;
    return word >> 16 == 0 ? word : 0;
  };
  if ((watched(std::memory_order_acquire) & events) == events) return {};

  // Writability is asked for only once it is needed: a new socket would report it at once.
  spinLock(lock_);
  const std::uint32_t before = watched(std::memory_order_relaxed);
  const std::uint64_t key = (state_.load() >> kGenerationShift << kGenerationShift) |
                            reinterpret_cast<std::uintptr_t>(this);
  const std::error_code error = poller.watch(fd_, before | events, key, before == 0);
  if (!error) registered_.store(stamp | before | events, std::memory_order_release);
  spinUnlock(lock_);
  return error;
}

void PollDesc::onEvent(std::uint64_t key, std::uint32_t events, GList& woken) noexcept {
  const std::uint64_t generation = key >> kGenerationShift;
  PollDesc& desc = *reinterpret_cast<PollDesc*>(key ^ (generation << kGenerationShift));
  if (desc.state_.load(std::memory_order_acquire) >> kGenerationShift != generation) return;

  if ((events & ~(EPOLLIN | EPOLLOUT)) != 0 && desc.tryUse(generation)) {
    desc.noteHangUp(events);
    desc.endUse();
  }
  const auto notify = [&](Direction direction, std::uint32_t mask) {
    if ((events & (mask | EPOLLERR | EPOLLHUP)) == 0) return;
    if (G* g = desc.sides_[direction].slot.notify(PollSlot<G>::kEvent)) append(woken, *g);
  };
  notify(kRead, EPOLLIN | EPOLLRDHUP | EPOLLPRI);
  notify(kWrite, EPOLLOUT);
}

void PollDesc::noteHangUp(std::uint32_t events) noexcept {
  spinLock(lock_);
  events = (events & ~(EPOLLIN | EPOLLOUT)) | hangUps_.load(std::memory_order_relaxed);
  hangUps_.store(events, std::memory_order_relaxed);  // covered by [slot-notify]
  bool gone = (events & (EPOLLERR | EPOLLHUP)) != 0;
  if (watching_ && !gone && (events & EPOLLRDHUP) != 0 && nextByte_ && !nextByteSent_) {
    // A peer that has closed answers with a reset, which brings us here again.
    const long sent = rawSyscall(SYS_sendto, fd_, &*nextByte_, 1, MSG_NOSIGNAL, nullptr, 0);
    nextByteSent_ = sent == 1;
    gone = sent < 0 && sent != -EAGAIN;
  }
  if (gone) peerGone_.store(true, std::memory_order_release);
  spinUnlock(lock_);
}

void PollDesc::watchPeer(std::optional<char> nextByte) noexcept {
  const Section section(MayMove::kNo);
  spinLock(lock_);
  watching_ = true;
  nextByte_ = nextByte;
  nextByteSent_ = false;
  spinUnlock(lock_);
  // The poller has had no chance to tell what has happened to a socket that it did not know.
  pollfd socket{fd_, POLLRDHUP, 0};
  if (registered_.load(std::memory_order_relaxed) == 0) {
    timespec noWait{};
    rawSyscall(SYS_ppoll, &socket, 1, &noWait, nullptr, 0);
  }
  // If this fails the peer just goes unwatched.
  if (G* self = section.g()) (void)ensureRegistered(*self, EPOLLIN);
  noteHangUp(socket.revents);
}

bool PollDesc::unwatchPeer() noexcept {
  const Section section(MayMove::kNo);
  spinLock(lock_);
  watching_ = false;
  const bool sent = std::exchange(nextByteSent_, false);
  spinUnlock(lock_);
  return sent;
}

}  // namespace gort::net::detail
