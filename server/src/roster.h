// Knows a server's connections, so that a shutdown can close the idle ones from any thread.
//
// Not chosen: one stop_token in every idle wait. All Ps would share its lock at every request.
#pragma once

#include <gort/net.h>

#include <atomic>

namespace gort::http::detail {

class Roster {
 public:
  /// One connection's place in the roster, on its goroutine's stack. It starts out busy.
  class Entry {
   public:
    /// With `closesItself`, a drain only ends its reading, so that it can still take its leave.
    Entry(Roster& roster, net::Conn& conn, bool closesItself) noexcept;
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    /// Returns false if the server is draining, and the connection should end.
    bool enterIdle() noexcept {
      // [idle-or-drain] We store and then load, and drain() does the reverse, all sequentially
      // consistent: either we see the drain, or it sees us idle.
      idle_.store(true);
      return !roster_.draining_.load();
    }
    /// Returns false if drain() has claimed the connection meanwhile.
    bool leaveIdle() noexcept { return idle_.exchange(false); }

   private:
    friend class Roster;
    void unlink() noexcept;

    Roster& roster_;
    net::Conn& conn_;
    const bool closesItself_;
    std::atomic<bool> idle_{false};
    Entry* next_ = nullptr;
    Entry** link_ = nullptr;  // what points to this entry, while it is listed
  };

  /// Closes every idle connection. The others end by themselves when they see draining().
  void drain() noexcept;
  const std::atomic<bool>& draining() const noexcept { return draining_; }

 private:
  alignas(64) std::atomic<bool> draining_{false};  // read at every request: a line of its own
  alignas(64) std::atomic<bool> lock_{false};
  Entry* head_ = nullptr;
};

}  // namespace gort::http::detail
