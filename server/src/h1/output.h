// A connection's outgoing bytes: small pieces wait in a buffer, large ones leave without a copy.
// Every write to the socket passes through here. Few have a deadline: the socket itself gives
// up on a client that is too slow. See net::Conn::requireProgress.
#pragma once

#include <array>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "buffer.h"
#include "burst_clock.h"
#include "counters.h"
#include "transport.h"

namespace gort::http::detail::h1 {

/// After a failure every call does nothing, so a caller checks failed() once, at the end.
class Output {
 public:
  Output(Transport& transport, BurstClock& clock, Counters& counters) noexcept
      : transport_(transport), clock_(clock), counters_(counters) {}

  /// Waits, if the bytes do not fit.
  [[gnu::always_inline]] void append(std::string_view bytes) {
    if (bytes.size() > buffer_.room()) [[unlikely]] {
      return transmit(bytes, false);
    }
    char* end = buffer_.end();
    buffer_.resize(buffer_.size() + bytes.size());
    if (!bytes.empty()) std::memcpy(end, bytes.data(), bytes.size());
  }
  /// The same, with both in one write.
  void append(std::string_view bytes, std::string_view suffix) {
    if (bytes.size() + suffix.size() > buffer_.room()) return transmit(bytes, false, suffix);
    append(bytes);
    append(suffix);
  }
  void appendNumber(std::uint64_t number, int base = 10) {
    char digits[20];
    append({digits, std::to_chars(std::begin(digits), std::end(digits), number, base).ptr});
  }

  /// Waits.
  void flush() {
    if (!buffer_.empty()) transmit({}, false);
  }

  /// Flushes, and tells the peer that nothing more will come. Later calls do nothing. Waits.
  void finish();

  /// Sends what is buffered, then part of a file. Waits.
  void sendFile(int file, std::uint64_t offset, std::uint64_t count);

  /// What may be sent early to a peer that has finished sending. See net::Conn::watchPeer.
  struct Probe {
    std::optional<char> byte;
    bool extra = false;  ///< It may precede the next write, instead of being its first byte.
  };
  /// Flushes, then watches the peer until the next write. Waits.
  const std::atomic<bool>& watchPeer(Probe probe);
  /// Counts as a read, and any goroutine may call it. Waits.
  Result<> awaitPeerGone(const Deadline& by) const { return transport_.socket().waitPeerGone(by); }
  /// Ends the watch, if any, when there may be no further write to end it.
  void unwatchPeer() noexcept;

  void writeBy(Clock::time_point time) noexcept { by_ = time; }

  /// Counts a reply. The server's counters see it before the client can.
  void countReply(int status) noexcept {
    if (status / 100 != uncountedKind_) publishCount();
    uncountedKind_ = status / 100;
    ++uncounted_;
  }

  bool failed() const noexcept { return failed_; }
  /// Whether the failure is that the client was too slow.
  bool timedOut() const noexcept { return timedOut_; }
  /// The bytes that a failure has kept from leaving.
  std::uint64_t lost() const noexcept { return lost_; }

 private:
  void check(std::error_code error) noexcept;
  void publishCount() noexcept {
    if (uncounted_ > 0) counters_.addReplies(uncountedKind_, std::exchange(uncounted_, 0));
  }
  void transmit(std::string_view tail, bool more, std::string_view suffix = {});
  void writeInSteps(std::string_view bytes);
  void copyFile(int file, std::uint64_t offset, std::uint64_t count);

  Transport& transport_;
  BurstClock& clock_;
  Counters& counters_;
  const std::atomic<bool>* peerGone_ = nullptr;  // while watching
  Clock::time_point by_ = Clock::time_point::max();
  bool probeIsExtra_ = false;
  bool firstByteSent_ = false;
  bool finished_ = false;
  bool failed_ = false;
  bool timedOut_ = false;
  std::uint64_t lost_ = 0;
  int uncountedKind_ = 0;
  std::uint32_t uncounted_ = 0;
  Buffer<char, std::size_t{24} << 10> buffer_;  // never grows
};

}  // namespace gort::http::detail::h1
