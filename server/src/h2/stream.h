// What the session and a stream's goroutine share, under the session's lock.
#pragma once

#include <gort/detail/list.h>
#include <gort/sync.h>
#include <nghttp2/nghttp2.h>

#include <atomic>
#include <span>
#include <string_view>

#include "account.h"
#include "buffer.h"
#include "h2/head.h"

namespace gort::http::detail::h2 {

struct Stream {
  Stream(std::int32_t number, ServerState& server) noexcept : id(number), account(server) {}

  const std::int32_t id;
  gort::detail::Links<Stream> links;
  bool started = false;
  bool closed = false;  ///< nghttp2 has forgotten it, or we have reset it.
  bool wide = false;

  // Fixed before it starts.
  Arrival arrival;
  Clock::time_point readAt;
  int headStatus = 0;  ///< See HeadWriter::finishHead().
  bool hasBody = false;

  // The request. Once it has arrived, `body` and `trailers` stay as they are.
  std::atomic<bool> arrived{false};
  int bodyStatus = 0;  ///< If not 0, why it never will.
  std::size_t bodyTaken = 0;
  Cond readable;

  // The reply.
  std::string_view unsent;  ///< The handler's own bytes: it waits until they are packed.
  bool informing = false;   ///< An interim reply is queued.
  bool isLast = false;      ///< Nothing follows `unsent` but the trailers.
  bool deferred = false;    ///< nghttp2 has found nothing to send, and will not look again unasked.
  bool replied = false;     ///< All of it is packed.
  std::span<const nghttp2_nv> replyTrailers;
  Cond writable;

  /// It was closed before both sides had finished.
  std::atomic<bool> gone{false};
  Cond going;

  // Its account is closed when it has been released and its last byte has been sent.
  bool released = false;
  bool ending = false;  ///< That byte is in an output, and it is listed with that.
  Stream* nextEnding = nullptr;
  Nanos sentAt = 0;
  Account account;  ///< Its goroutine's, until it is released.

  HeadText head;
  Buffer<char, 512> body;  ///< Within the stream's window, so it is bounded.
  Buffer<char, 32> trailers;

  void close() noexcept {
    closed = true;
    if (replied && arrived) return;
    gone = true;
    for (Cond* each : {&readable, &writable, &going}) each->notifyAll();
  }
};

}  // namespace gort::http::detail::h2
