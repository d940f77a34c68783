// Knows a server's connections, so that a shutdown can wake the idle ones from any thread.
//
// Not chosen: one stop_token in every idle wait. All Ps would share its lock at every request.
// Nor closing them from outside: only a connection itself knows whether a request has come, since
// it may be between the socket and the parser.
#pragma once

#include <gort/net.h>

#include <atomic>

namespace gort::http::detail {

class Roster {
 public:
  /// One connection's place in the roster, on its goroutine's stack.
  class Entry {
   public:
    Entry(Roster& roster, net::Conn& conn) noexcept;
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

   private:
    friend class Roster;
    void link(Entry*& head) noexcept;
    void unlink() noexcept;

    Roster& roster_;
    net::Conn& conn_;
    Entry* next_ = nullptr;
    Entry** link_ = nullptr;  // what points to this entry, while it is listed
  };

  /// Wakes every connection's reader. Each must check draining() before it waits for a request.
  void drain() noexcept;
  bool draining() const noexcept { return draining_.load(); }

 private:
  alignas(64) std::atomic<bool> draining_{false};  // read at every request: a line of its own
  alignas(64) std::atomic<bool> lock_{false};
  Entry* head_ = nullptr;
};

}  // namespace gort::http::detail
