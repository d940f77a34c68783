// A request's body, from the parser and the socket.
#pragma once

#include <atomic>
#include <limits>

#include "body_fault.h"
#include "carrier.h"
#include "h1/cutoff.h"
#include "h1/request_parser.h"
#include "patience.h"
#include "server_state.h"
#include "transport.h"

namespace gort::http::detail::h1 {

class BodyReader final : public BodySource {
 public:
  BodyReader(const ServerState& server, Transport& transport, RequestParser& parser,
             Cutoff& cutoff) noexcept
      : server_(server), transport_(transport), parser_(parser), cutoff_(cutoff) {}

  /// When the parser has a head. From here on that stays in place. Throws: as the parser.
  void start();
  /// After the reply. Reads and drops what is left, and returns whether another request may follow.
  /// Waits.
  bool drain() noexcept { return unread_.load(std::memory_order_relaxed) == 0 || drainRest(); }

  // For the writer, which may be another goroutine.

  /// Whether drain() would do, if nobody read any more. It does not depend on what has arrived, so
  /// that a client gets the same reply however its bytes were cut.
  bool isDrainable() const noexcept {
    return unread_.load(std::memory_order_acquire) <= kMostDrained;
  }
  void noteInvited() noexcept { awaitsInvitation_ = false; }

  void limit(std::size_t bytes) noexcept override;
  void expectWhole() noexcept override;
  void allowPauses() noexcept override { patience_.lift(); }
  bool arrived() const noexcept override { return arrived_.load(std::memory_order_acquire); }
  bool awaitsInvitation() const noexcept override {
    return awaitsInvitation_.load(std::memory_order_relaxed);
  }
  const Refusal* refusal() const noexcept override { return fault_.refusal(); }
  Result<std::size_t> read(std::span<char> into, const Deadline& by) noexcept override;
  Result<std::string_view> readAll(const Deadline& by) noexcept override;
  std::span<const Header> trailers() const noexcept override { return parser_.trailers(); }

 private:
  static constexpr std::uint64_t kMostDrained = std::uint64_t{256} << 10;
  static constexpr std::uint64_t kUnknown = std::numeric_limits<std::uint64_t>::max();

  bool drainRest() noexcept;
  void parse() { note(parser_.advance()); }
  void note(RequestParser::Step step);
  Result<std::size_t> receive(std::span<char> into, const Deadline& by);
  void noteTaken(std::size_t size) noexcept;
  /// Turns what `step` throws into a refusal.
  void guarded(auto step) noexcept;

  const ServerState& server_;
  Transport& transport_;
  RequestParser& parser_;
  Cutoff& cutoff_;

  Patience patience_;
  BodyFault fault_;
  std::atomic<bool> arrived_{true};  // after it, the parser and the cutoff's count stay as they are
  std::atomic<bool> awaitsInvitation_{false};
  // kUnknown for chunks before their end, and after a failure.
  std::atomic<std::uint64_t> unread_{0};
};

}  // namespace gort::http::detail::h1
