// ServerOptions::maxBodyMemory: one count of the bytes that requests hold.
//
// Not chosen: making a request wait for room. Those that wait hold memory themselves, and so can
// wait for each other for ever; one that is refused gives its share back at once.
#pragma once

#include <gort/http.h>

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace gort::http::detail {

class MemoryBudget {
 public:
  explicit constexpr MemoryBudget(std::size_t limit) noexcept : limit_(limit) {}
  static MemoryBudget& unlimited() noexcept;

  std::size_t limit() const noexcept { return limit_; }
  std::size_t used() const noexcept { return used_.load(std::memory_order_relaxed); }

 private:
  friend class Reservation;
  const std::size_t limit_;
  std::atomic<std::size_t> used_{0};  // only a count: it orders nothing
};

/// A share of the budget, for one goroutine. Reserve memory before touching it.
///
/// A call that asks for more throws Error and changes nothing: 503 if there is no room now, and 413
/// if there never will be. It waits if spare blocks have to be freed first.
class Reservation {
 public:
  /// So much is not counted, so that ordinary requests share nothing and are never refused.
  static constexpr std::size_t kFree = std::size_t{64} << 10;

  explicit Reservation(MemoryBudget& budget) noexcept : budget_(budget) {}
  /// For what a handler makes of the request.
  explicit Reservation(const Request& request) noexcept;
  ~Reservation() { lowerTo(0); }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  std::size_t size() const noexcept { return size_; }

  /// Reserves nothing, but throws as raiseTo() would.
  void expect(std::size_t bytes) const {
    if (bytes > size_ && bytes > kFree) requireRoom(bytes, budget_.used());
  }
  void raiseTo(std::size_t bytes) {
    if (bytes > size_ && bytes > kFree) take(bytes);
    size_ = std::max(size_, bytes);
  }
  void add(std::size_t bytes) { raiseTo(size_ + bytes); }
  void lowerTo(std::size_t bytes) noexcept {
    if (bytes >= size_) return;
    if (size_ > kFree) {
      budget_.used_.fetch_sub(counted(size_) - counted(bytes), std::memory_order_relaxed);
    }
    size_ = bytes;
  }

  /// Frees those of the pool's spare blocks that the budget has no room for. Waits.
  void trimPool() const noexcept;

 private:
  static std::size_t counted(std::size_t bytes) noexcept { return bytes - std::min(bytes, kFree); }
  void requireRoom(std::size_t bytes, std::size_t used) const;
  void take(std::size_t bytes);

  MemoryBudget& budget_;
  const std::size_t beside_ = 0;  // what the same request holds anyway
  std::size_t size_ = 0;
};

}  // namespace gort::http::detail
