// A socket's place in the netpoller.
//
// Invariants: its memory stays a PollDesc for ever, and events carry its generation, so a stale one
// is harmless. The descriptor is closed only when no call is using it, so its number cannot be
// reused under one.
// Go counterpart: pollDesc, poll.FD.
#pragma once

#include <gort/internal/park.h>
#include <gort/internal/poller.h>
#include <gort/internal/timer.h>
#include <gort/net.h>
#include <gort/sync.h>

#include <mutex>

#include "poll_slot.h"

namespace gort::net::detail {

using gort::detail::G;
using gort::detail::GList;
using gort::detail::MayMove;
using gort::detail::Nanos;
using gort::detail::Section;

inline std::error_code systemError(long negated) noexcept {
  return {static_cast<int>(-negated), std::generic_category()};
}

enum Direction : std::uint8_t { kRead, kWrite };

class alignas(64) PollDesc {
 public:
  /// Takes over a non-blocking socket, and closes it on failure. A `shared` one may have
  /// duplicates.
  static Result<Socket> adopt(int fd, bool shared = false) noexcept;

  /// Keeps the descriptor open for one call. Test it: it is empty if the socket is closed.
  class [[nodiscard]] Use {
   public:
    explicit Use(const Socket& socket) noexcept
        : desc_(socket && socket->tryUse() ? socket.get() : nullptr) {}
    ~Use() {
      if (desc_ != nullptr) desc_->endUse();
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

    explicit operator bool() const noexcept { return desc_ != nullptr; }
    PollDesc* operator->() const noexcept { return desc_; }
    PollDesc& operator*() const noexcept { return *desc_; }

   private:
    PollDesc* desc_;
  };

  void close() noexcept;

  /// From the netpoller, with the key that was registered.
  static void onEvent(std::uint64_t key, std::uint32_t events, GList& woken) noexcept;

  // The rest need a Use.

  int fd() const noexcept { return fd_; }
  bool shared() const noexcept { return shared_; }
  bool closed() const noexcept { return (state_.load() & kClosed) != 0; }

  /// One reader at a time, and one writer, since each direction has room for one waiter.
  Mutex& sideLock(Direction direction) noexcept { return sides_[direction].lock; }

  /// With that side's lock, after a call has failed with EAGAIN. Returns when it is worth trying
  /// again.
  Result<> wait(Direction direction, const Deadline& by) noexcept;
  /// Ends that side's wait, or its next one, as an event would.
  void nudge(Direction direction) noexcept;

  /// With the reader's lock: whether the last read emptied the socket, so that the next one can
  /// wait first. An end or urgent data also cuts a read short, and brings no further event.
  bool drained() const noexcept {
    return drained_ && hangUps_.load(std::memory_order_relaxed) == 0;
  }
  void setDrained(bool drained) noexcept { drained_ = drained; }

  /// Whether another process may have it too.
  bool hasBeenForked() const noexcept;

  /// See Conn::requireProgress(). For the writer.
  struct Pace {
    std::size_t bytes = 0;
    Clock::duration period{};
  } pace;

  /// See Conn::askForArrival(). For the reader.
  static constexpr Nanos kAsked = -1;
  Nanos arrival = 0;

  /// For a listener, with the reader's lock.
  std::uint32_t acceptedInARow = 0;

  /// See Conn. These four need no Use.
  const std::atomic<bool>& peerGone() const noexcept { return peerGone_; }
  bool unwatchPeer() noexcept;
  const Address& peer() const noexcept { return peer_; }  ///< For a listener, its own.
  void setPeer(const Address& peer) noexcept { peer_ = peer; }

  void watchPeer(std::optional<char> nextByte) noexcept;
  Result<> waitPeerGone(const Deadline& by) noexcept;

 private:
  friend Release;

  /// The timer is left running after a wait, and is moved only for an earlier deadline. So a
  /// deadline that keeps being put off costs nothing until the old one passes.
  struct Side : gort::detail::Timer {
    Side() noexcept : Timer(onTimer) {}
    static Nanos onTimer(Timer& self, Nanos now, GList& woken) noexcept;
    bool ensureTimer(Nanos at) noexcept;
    G* poke() noexcept;
    bool takeNudge() noexcept { return nudged.load() && nudged.exchange(false); }

    PollSlot<G> slot;
    std::atomic<Nanos> timerAt{0};    // 0 once it has fired
    std::atomic<int> wakeFd{-1};      // for a plain thread, which waits in ppoll
    std::atomic<bool> nudged{false};  // set before a poke, as kClosed is
    Mutex lock;
  };

  // state_: the generation, two flags, and the number of Uses.
  static constexpr std::uint64_t kUses = (std::uint64_t{1} << 30) - 1;
  static constexpr std::uint64_t kClosed = kUses + 1;
  static constexpr std::uint64_t kReleased = kClosed << 1;
  static constexpr int kGenerationShift = 48;

  bool tryUse(std::optional<std::uint64_t> generation = {}) noexcept;
  void endUse() noexcept;
  void recycle() noexcept;
  std::error_code ensureRegistered(G& self, std::uint32_t events) noexcept;
  Result<> waitFor(Direction direction, short events, const Deadline& by) noexcept;
  Result<> waitStoppably(Direction direction, short events, const Deadline& by) noexcept;
  Result<> waitAsGoroutine(G& self, Direction direction, const Deadline& by) noexcept;
  Result<> waitAsThread(Side& side, short events, const Deadline& by) noexcept;
  void noteHangUp(std::uint32_t events) noexcept;

  std::atomic<std::uint64_t> state_{kClosed};
  int fd_ = -1;
  std::uint32_t forksBefore_ = 0;
  bool shared_ = false;
  bool drained_ = false;
  std::atomic<bool> peerGone_{false};

  std::atomic<bool> lock_{false};             // over writes to the next five
  std::atomic<std::uint32_t> registered_{0};  // events, below the poller's generation
  std::atomic<std::uint32_t> hangUps_{0};
  bool watching_ = false;
  bool nextByteSent_ = false;
  std::optional<char> nextByte_;

  Side sides_[2];

  // Last, so that what each request uses lies in few cache lines.
  Address peer_;
  PollDesc* nextFree_ = nullptr;
};

/// A call's Use of a socket and the lock of one direction.
class [[nodiscard]] SideLock {
 public:
  SideLock(const Socket& socket, Direction direction, const Deadline& by) : use_(socket) {
    if (!use_) {
      error_ = std::make_error_code(std::errc::operation_canceled);
    } else if (const Result<> taken = use_->sideLock(direction).lock(by); !taken) {
      error_ = taken.error();
    } else {
      held_ = {use_->sideLock(direction), std::adopt_lock};
      if (use_->closed()) error_ = std::make_error_code(std::errc::operation_canceled);
    }
  }

  std::error_code error() const noexcept { return error_; }
  PollDesc* operator->() const noexcept { return &*use_; }
  PollDesc& operator*() const noexcept { return *use_; }

 private:
  PollDesc::Use use_;
  std::unique_lock<Mutex> held_;
  std::error_code error_;
};

}  // namespace gort::net::detail
