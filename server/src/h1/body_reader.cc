#include "h1/body_reader.h"

#include <algorithm>

namespace gort::http::detail::h1 {

void BodyReader::start() {
  constexpr auto kRelaxed = std::memory_order_relaxed;  // no other goroutine has it yet
  const Message& message = parser_.message();
  const bool arrived = parser_.isComplete();
  patience_ = {};
  arrived_.store(arrived, kRelaxed);
  awaitsInvitation_.store(parser_.expectsContinue() && message.length != 0U, kRelaxed);
  unread_.store(message.length.value_or(kUnknown), kRelaxed);
  if (!arrived) parser_.pinHead();
}

void BodyReader::guarded(auto step) noexcept {
  fault_.guard(step);
  if (fault_) unread_ = kUnknown;
}

void BodyReader::note(RequestParser::Step step) {
  if (step == RequestParser::Step::kRefused)
    return fault_.set(parser_.refusal().status, parser_.refusal().cause);
  if (step == RequestParser::Step::kComplete) arrived_.store(true, std::memory_order_release);
}

void BodyReader::limit(std::size_t bytes) noexcept {
  guarded([&] {
    parser_.limitBody(bytes);
    parse();
  });
}

void BodyReader::expectWhole() noexcept {
  guarded([&] { parser_.expectRest(); });
}

Result<std::size_t> BodyReader::receive(std::span<char> into, const Deadline& by) {
  const auto size = patience_.spendOn(
      server_, by, [&](const Deadline& until) { return transport_.read(into, until); });
  if (size && *size > 0) {
    cutoff_.countRead(*size);
    patience_.count(*size);
    return size;
  }
  if (size) {
    fault_.set(400, "the request's body ended early");
  } else if (size.error() == std::errc::timed_out) {
    if (!patience_.isLost()) return size;
    fault_.setTooSlow();
  } else if (size.error() == std::errc::operation_canceled && by.stopToken().stop_requested()) {
    return size;
  } else {
    fault_.setGone();
  }
  unread_ = kUnknown;
  return fault_.error();
}

void BodyReader::noteTaken(std::size_t size) noexcept {
  if (awaitsInvitation()) awaitsInvitation_ = false;
  if (fault_) return;
  const std::uint64_t before = unread_.load(std::memory_order_relaxed);
  if (before != kUnknown) unread_.store(before - size, std::memory_order_release);
}

Result<std::size_t> BodyReader::read(std::span<char> into, const Deadline& by) noexcept {
  if (fault_ && parser_.message().length) return fault_.error();
  for (;;) {
    if (const std::size_t size = parser_.body().copy(into.data(), into.size()); size > 0) {
      parser_.dropBody(size);
      noteTaken(size);
      return size;
    }
    if (fault_) return fault_.error();
    if (arrived()) {
      noteTaken(0);
      unread_.store(0, std::memory_order_release);
      return std::size_t{0};
    }
    // Straight into the caller's memory, where any framing is then taken out.
    const auto size = receive(into.first(std::min<std::uint64_t>(into.size(), unread_)), by);
    if (!size) return size;
    std::span<char> bytes = into.first(*size);
    guarded([&] { note(parser_.parseBodyIn(bytes)); });
    if (!bytes.empty()) return noteTaken(bytes.size()), bytes.size();
  }
}

Result<std::string_view> BodyReader::readAll(const Deadline& by) noexcept {
  std::error_code error;
  while (!arrived() && !fault_ && !error) {
    guarded([&] {
      const auto size = receive(parser_.space(), by);
      error = size.error();
      if (!size) return;
      parser_.commit(*size);
      parse();
    });
  }
  if (error) return error;
  if (fault_) return fault_.error();
  noteTaken(0);
  unread_.store(0, std::memory_order_release);
  return parser_.body();
}

bool BodyReader::drainRest() noexcept {
  if (fault_ || awaitsInvitation() || (parser_.message().length && !isDrainable())) return false;
  guarded([this] { parse(); });
  if (patience_.isLifted()) patience_ = {};
  char sink[16 << 10];
  for (std::uint64_t dropped = 0; dropped <= kMostDrained;) {
    const auto size = read(sink, server_.stop.get_token());
    if (!size || *size == 0) return static_cast<bool>(size);
    dropped += *size;
  }
  return false;
}

}  // namespace gort::http::detail::h1
