// Knows a server's connections, so that a shutdown can wake them, or cut them, from any thread.
//
// Not chosen: one stop_token in every idle wait. All Ps would share its lock at every request.
// Nor closing them from outside: only a connection itself knows whether a request has come, since
// it may be between the socket and the parser.
#pragma once

#include <gort/net.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gort::http::detail {

/// A copy of the start of a request line, for the access log.
class RequestNote {
 public:
  RequestNote() noexcept = default;
  RequestNote(std::string_view method, std::string_view target) noexcept;

  std::string_view method() const noexcept { return {text_, methodSize_}; }
  std::string_view target() const noexcept { return {text_ + methodSize_, targetSize_}; }

 private:
  char text_[94]{};
  std::uint8_t methodSize_ = 0;
  std::uint8_t targetSize_ = 0;
};

/// A connection that has ended with a request unanswered or a reply undelivered.
struct Cut {
  net::Address peer;
  RequestNote request;
  bool logged = false;  ///< The access log has a line that says so.
};

class Roster {
 public:
  /// One connection's place in the roster, on its goroutine's stack.
  class Entry {
   public:
    Entry(Roster& roster, net::Conn& conn) noexcept;
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    /// Busy from before a request is read until its reply is with the kernel.
    void setBusy(bool busy) noexcept { busy_.store(busy, std::memory_order_release); }
    void note(std::string_view method, std::string_view target) noexcept;
    /// True once, for whoever is to tell the access log of a cut.
    bool claimCutLine() noexcept { return !cutLogged_.exchange(true); }
    /// The connection gives up. Nothing, if cutNext() came first.
    std::optional<Cut> giveUp() noexcept;
    /// Whether the client is owed anything.
    bool unfinished() const noexcept;

   private:
    friend class Roster;
    void link(Entry*& head) noexcept;
    void unlink() noexcept;
    Cut describe() noexcept;
    bool replying() const noexcept;

    Roster& roster_;
    net::Conn& conn_;
    Entry* next_ = nullptr;
    Entry** link_ = nullptr;  // what points to this entry, while it is listed
    std::atomic<bool> busy_{false};
    std::atomic<bool> cutLogged_{false};
    std::atomic<bool> noteLock_{false};  // taken after the roster's
    RequestNote note_;
  };

  /// Wakes every connection's reader. Each must check draining() before it waits for a request.
  void drain() noexcept;
  bool draining() const noexcept { return draining_.load(); }

  /// Counts connections that are accepted but have no Entry yet.
  void expect(int more) noexcept { expected_.fetch_add(more, std::memory_order_relaxed); }

  /// After drain(). Closes connections up to the next unfinished one, and returns that. Those that
  /// enter later are closed at once.
  std::optional<Cut> cutNext() noexcept;

 private:
  alignas(64) std::atomic<bool> draining_{false};  // read at every request: a line of its own
  alignas(64) std::atomic<bool> lock_{false};
  Entry* head_ = nullptr;
  Entry* woken_ = nullptr;
  bool cutting_ = false;
  std::int64_t neverEntered_ = 0;  // for cutNext() to report
  std::atomic<std::int64_t> expected_{0};
};

}  // namespace gort::http::detail
