#include "h1/body_reader.h"

#include <algorithm>
#include <new>

namespace gort::http::detail::h1 {
namespace {

std::errc errorFor(int status) noexcept {
  switch (status) {
    case 0:
      return std::errc::connection_reset;
    case 408:
      return std::errc::timed_out;
    case 413:
    case 431:
      return std::errc::message_size;
    case 503:
      return std::errc::not_enough_memory;
    default:
      return std::errc::bad_message;
  }
}

}  // namespace

void BodyReader::start() {
  constexpr auto kRelaxed = std::memory_order_relaxed;  // no other goroutine has it yet
  const Message& message = parser_.message();
  const bool arrived = parser_.isComplete();
  owed_ = 0;
  arrived_.store(arrived, kRelaxed);
  awaitsInvitation_.store(parser_.expectsContinue() && message.length != 0U, kRelaxed);
  unread_.store(message.length.value_or(kUnknown), kRelaxed);
  if (!arrived) parser_.pinHead();
}

void BodyReader::fail(int status, std::string_view cause) noexcept {
  failure_ = std::make_error_code(errorFor(status));
  unread_ = kUnknown;
  refusal_.status = status;
  try {
    refusal_.cause = cause;
  } catch (const std::bad_alloc&) {  // the status still says it
  }
}

void BodyReader::guarded(auto step) noexcept {
  try {
    if (!failure_) step();
  } catch (const Error& overBudget) {
    fail(overBudget.status(), overBudget.what());
  } catch (const std::bad_alloc&) {
    fail(503, "out of memory");
  }
}

void BodyReader::note(RequestParser::Step step) {
  if (step == RequestParser::Step::kRefused)
    return fail(parser_.refusal().status, parser_.refusal().cause);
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
  if (owed_ == 0) {
    owed_ = server_.leastProgress;
    patience_ = server_.options.ioTimeout;
  }
  const auto began = Clock::now();
  const auto tooSlowAt = began + patience_;
  const auto size = transport_.read(into, {std::min(tooSlowAt, by.at()), by.stopToken()});
  if (size && *size > 0) {
    cutoff_.countRead(*size);
    owed_ -= std::min(owed_, *size);
  }
  if (owed_ > 0) patience_ -= Clock::now() - began;
  if (size) {
    if (*size > 0) return size;
    fail(400, "the request's body ended early");
  } else if (size.error() == std::errc::timed_out) {
    if (by.at() < tooSlowAt) return size;
    fail(408, "timed out waiting for the request's body");
  } else if (by.stopToken().stop_requested()) {
    return size;
  } else {
    fail(0, "the client has gone");
  }
  return failure_;
}

void BodyReader::noteTaken(std::size_t size) noexcept {
  if (awaitsInvitation()) awaitsInvitation_ = false;
  if (failure_) return;
  const std::uint64_t before = unread_.load(std::memory_order_relaxed);
  if (before != kUnknown) unread_.store(before - size, std::memory_order_release);
}

Result<std::size_t> BodyReader::read(std::span<char> into, const Deadline& by) noexcept {
  if (failure_ && parser_.message().length) return failure_;
  for (;;) {
    if (const std::size_t size = parser_.body().copy(into.data(), into.size()); size > 0) {
      parser_.dropBody(size);
      noteTaken(size);
      return size;
    }
    if (failure_) return failure_;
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
  while (!arrived() && !failure_ && !error) {
    guarded([&] {
      const auto size = receive(parser_.space(), by);
      error = size.error();
      if (!size) return;
      parser_.commit(*size);
      parse();
    });
  }
  if (error) return error;
  if (failure_) return failure_;
  noteTaken(0);
  unread_.store(0, std::memory_order_release);
  return parser_.body();
}

bool BodyReader::drainRest() noexcept {
  if (failure_ || awaitsInvitation() || (parser_.message().length && !isDrainable())) return false;
  guarded([this] { parse(); });
  char sink[16 << 10];
  for (std::uint64_t dropped = 0; dropped <= kMostDrained;) {
    const auto size = read(sink, server_.stop.get_token());
    if (!size || *size == 0) return static_cast<bool>(size);
    dropped += *size;
  }
  return false;
}

}  // namespace gort::http::detail::h1
