// What a handler waits for: the body, and the client's going.
#include <stdexcept>

#include "exchange.h"

namespace gort::http::detail {

void Exchange::settleInvitationOnce(bool invite) {
  invitation_.call([&] {
    if (!invite) return;
    const auto held = reply_.hold();
    reply_.invite();
  });
}

void Exchange::noteBodyEnd(bool failed) noexcept {
  if (failed) bodyFailed_ = true;
  readerIsDone_ = true;  // [read-or-watch]
  if (wantsWatch_) cancellation_->watchClient(carrier_.sink);
}

void Exchange::throwBodyFault() {
  noteBodyEnd(true);
  const Refusal& refusal = *carrier_.source.refusal();
  throw Error(refusal.status == 0 ? 400 : refusal.status, refusal.cause);
}

std::string_view Exchange::loadBody() {
  if (reading_) throw std::logic_error("Request::body: read() has taken part of it");
  BodySource& source = carrier_.source;
  if (route_->options.stream) source.limit(std::min(maxBody_, carrier_.server.options.maxBody));
  const bool waits = !source.arrived();
  if (waits) source.expectWhole();
  if (source.refusal() != nullptr) throwBodyFault();
  if (waits) settleInvitation(true);
  const auto all = source.readAll(timed_ ? Deadline(cancellation_->token()) : Deadline());
  if (waits) {
    const auto now = Clock::now();
    carrier_.account.noteBodyEnd(now);
    if (!timed_) since_ = now;
  }
  if (!all && source.refusal() != nullptr) throwBodyFault();
  body_ = all.value();
  noteBodyEnd(false);
  return *body_;
}

Result<std::size_t> Exchange::read(std::span<char> into, const Deadline& by) {
  if (into.empty()) return std::errc::invalid_argument;  // 0 would look like the end
  if (expired_) return std::errc::operation_canceled;
  if (body_) {
    const std::size_t size = body_->copy(into.data(), into.size(), bytesRead_);
    bytesRead_ += size;
    return size;
  }
  BodySource& source = carrier_.source;
  if (!std::exchange(reading_, true)) {
    source.limit(maxBody_);
    settleInvitation(source.refusal() == nullptr && !source.arrived());
  }
  const auto readBy = [&](const Deadline& deadline) { return source.read(into, deadline); };
  const auto size = timed_ ? withStop(by, cancellation_->token(), readBy) : readBy(by);
  if (size) bytesRead_ += *size;
  if (size ? *size == 0 || bytesRead_ == message_.length : source.refusal() != nullptr) {
    noteBodyEnd(!size);
  }
  return size;
}

std::span<const Header> Exchange::trailers() const noexcept {
  return message_.length != 0U && route_ != nullptr && readerIsDone_ && !bodyFailed_
             ? carrier_.source.trailers()
             : std::span<const Header>();
}

Cancellation& Exchange::cancellation() {
  return cancellation_ ? *cancellation_ : cancellation_.emplace(carrier_.server);
}

void Exchange::watchClient() {
  cancellation();
  wantsWatch_ = true;  // [read-or-watch]
  if (mayWatch()) cancellation_->watchClient(carrier_.sink);
}

std::stop_token Exchange::stopToken() {
  if (!wantsWatch_ || !cancellation_->token().stop_requested()) {
    const auto held = reply_.hold();
    reply_.setQuick(false);
    reply_.keepWatching();
  }
  watchClient();
  return cancellation_->token();
}

void Exchange::watchClientIfThreaded() {
  if (carrier_.server.options.plainThreads) watchClient();
}

void Exchange::noteWrite(bool failed) noexcept {
  if (failed && cancellation_) cancellation_->cancel();
}

bool Exchange::sleep(const Deadline& until) {
  const auto isGone = [this] {
    const auto held = reply_.hold();
    reply_.setQuick(false);
    if (!reply_.watchClient()) return false;
    if (reply_.streaming()) reply_.cut();  // though no write has failed
    return true;
  };
  // Waiting for the client's going would keep a reader from the socket.
  const auto wait = [this](const Deadline& by) {
    if (route_ != nullptr && route_->options.stream && !mayWatch()) return bool(gort::sleep(by));
    return carrier_.sink.awaitGone(by).error() == std::errc::timed_out;
  };
  if (isGone()) return false;
  const gort::detail::ParkedOn parked(Phase::kSleep);
  const bool slept = timed_ ? withStop(until, cancellation_->token(), wait) : wait(until);
  return !isGone() && slept;
}

}  // namespace gort::http::detail
