// One connection's nghttp2 session, and the streams that it has opened. It never sees the socket:
// frames come in through receive(), and go out through takeOutput().
//
// Invariant: every call needs the lock, and nothing waits for the client or runs the user's code
// with it. It is a gort::Mutex, so a hog that is preempted inside runs at once for whoever waits.
// Not chosen: a goroutine that owns the session and takes messages. Every reply would be copied
// once more, and wait for two more switches.
#pragma once

#include <gort/detail/list.h>
#include <gort/sync.h>
#include <nghttp2/nghttp2.h>

#include <memory>
#include <string>

#include "h2/head.h"
#include "h2/heap.h"
#include "h2/limits.h"
#include "h2/output.h"
#include "h2/stream.h"

namespace gort::http::detail::h2 {

class Session {
 public:
  /// Throws: std::bad_alloc.
  explicit Session(ServerState& server);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Mutex lock;

  void receive(std::string_view bytes, const Arrival& arrival, Clock::time_point now) noexcept;
  /// Turns what is queued into bytes, while there is room for them.
  void pack() noexcept;
  const Output& output() const noexcept { return output_; }
  Output takeOutput() noexcept { return std::exchange(output_, {}); }
  /// With it: the streams whose replies end in it. They stay until noteSent(). Waits.
  Stream* takeEnding() noexcept { return endingCount_ = 0, std::exchange(ending_, nullptr); }
  void noteSent(Stream* ending, Nanos at) noexcept;

  /// No frame will be read any more. The client may still be owed output().
  bool isOver() const noexcept;
  /// Why it is over, if that is the client's fault.
  std::string_view fault() const noexcept { return {fault_.data(), fault_.size()}; }
  /// Ends it with a GOAWAY that names the cause.
  void refuse(nghttp2_error_code code, std::string_view cause) noexcept;
  /// Ends it. Handlers see their clients gone, and those that have not started never will.
  void end() noexcept;

  /// The two steps of a graceful end. After the first, requests that were on their way still count.
  void warnOfGoAway() noexcept;
  void goAway() noexcept;
  bool clientHasSeenWarning() const noexcept { return warningSeen_; }

  bool hasSettings() const noexcept { return hasSettings_; }
  bool hasHadRequest() const noexcept;
  /// When the header block began that is incomplete, if there is one.
  std::optional<Clock::time_point> headSince() const noexcept { return headSince_; }
  /// Of all bodies together.
  std::uint64_t bytesReceived() const noexcept { return bytesReceived_; }

  bool hasStreams() const noexcept { return !waiting_.empty() || !started_.empty(); }
  bool canStart() const noexcept { return !waiting_.empty() && started_.size() < kMostStreams; }
  /// If canStart(). The stream is the caller's until it releases it.
  Stream& start() noexcept;
  void release(Stream& stream) noexcept;
  /// Nobody will read what has come of its body, or is yet to come.
  void dropBody(Stream& stream) noexcept;
  void ping() noexcept;
  /// Tells the client that it may try again with those that have not started.
  void refuseWaiting() noexcept;

  // For the goroutine of a stream. Each queues frames for pack().

  /// With `hasBody`, DATA follows from Stream::unsent.
  void sendHead(Stream& stream, std::span<const nghttp2_nv> fields, bool hasBody) noexcept;
  void sendInterim(Stream& stream, std::span<const nghttp2_nv> fields) noexcept;
  /// Stream::unsent or Stream::isLast has changed.
  void sendMore(Stream& stream) noexcept;
  void reset(Stream& stream, nghttp2_error_code code) noexcept;
  /// The handler has taken so much of Stream::body.
  void consume(Stream& stream, std::size_t bytes) noexcept;
  /// False if too many are wide already.
  bool widen(Stream& stream, std::size_t window) noexcept;
  /// Frees Stream::body, all of which has arrived and been taken.
  void narrow(Stream& stream) noexcept;

 private:
  struct Callbacks;

  /// Of a header block. Between the limit and this, only its request is refused.
  std::size_t mostDecoded() const noexcept { return 2 * maxHeader_ + (std::size_t{64} << 10); }
  void check(long result) noexcept;
  void setFault(std::string_view cause) noexcept;
  void countReset() noexcept;
  void destroy(Stream& stream) noexcept;
  void dispose(Stream& stream) noexcept;

  ServerState& server_;
  const std::size_t maxHeader_;
  Heap heap_;
  std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)> frames_;
  Output output_;
  gort::detail::List<Stream> waiting_;  // for a goroutine
  gort::detail::List<Stream> started_;
  Stream* opening_ = nullptr;  // in neither list, until its head is whole
  Stream* ending_ = nullptr;
  std::size_t endingCount_ = 0;
  std::size_t wideStreams_ = 0;

  Arrival arrival_;
  Clock::time_point readAt_;
  std::optional<Clock::time_point> headSince_;
  std::int32_t headOf_ = 0;  // the stream of that header block
  std::int32_t lastTaken_ = INT32_MAX;
  std::uint64_t bytesReceived_ = 0;
  std::uint64_t windowUpdatesDue_ = 0;
  Allowance resets_ = kResets;
  Allowance controlFrames_ = kControlFrames;
  bool hasSettings_ = false;
  bool warningSeen_ = false;
  bool broken_ = false;  // nghttp2 may only be deleted
  bool over_ = false;
  nghttp2_error_code verdict_ =
      NGHTTP2_NO_ERROR;  // a callback's, for a GOAWAY once it has returned
  Buffer<char, 128> fault_;
  HeadWriter head_;
};

}  // namespace gort::http::detail::h2
