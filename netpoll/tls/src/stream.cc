#include <gort/tls.h>

#include <utility>

#include "session.h"

namespace gort::tls {

Result<Stream> Stream::accept(net::Conn& conn, const Identity& identity, const Deadline& by,
                              std::span<const std::string_view> protocols) {
  auto session = std::make_unique<detail::Session>(conn);
  const Result<> shaken = session->handshake(identity.context_.get(), {}, protocols, by);
  if (!shaken) return shaken.error();
  return Stream(std::move(session));
}

Result<Stream> Stream::connect(net::Conn& conn, const Trust& trust, const std::string& host,
                               const Deadline& by) {
  if (host.empty() || host.find('\0') != std::string::npos) return std::errc::invalid_argument;
  auto session = std::make_unique<detail::Session>(conn);
  const Result<> shaken = session->handshake(trust.context_.get(), host, {}, by);
  if (!shaken) return shaken.error();
  return Stream(std::move(session));
}

Stream::Stream(std::unique_ptr<detail::Session> session) noexcept : session_(std::move(session)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

Details Stream::details() const { return session_->details(); }

Result<std::size_t> Stream::read(std::span<char> into, const Deadline& by) {
  for (;;) {
    const Result<> waited = into.empty() ? Result<>() : session_->waitReadable(by);
    const Result<std::size_t> size = session_->tryRead(into, by);
    if (size.error() != std::errc::operation_would_block) return size;
    // A peer can keep the socket readable with records that hold no data.
    if (const std::error_code error = waited ? by.error() : waited.error()) return error;
  }
}

Result<> Stream::waitReadable(const Deadline& by) { return session_->waitReadable(by); }

Result<std::size_t> Stream::tryRead(std::span<char> into) {
  return session_->tryRead(into, Clock::time_point());
}

bool Stream::holdsInput() const noexcept { return session_->holdsInput(); }

Result<> Stream::write(std::string_view bytes, const Deadline& by) {
  return session_->write(bytes, by);
}

Result<> Stream::shutdownWrite(const Deadline& by) { return session_->shutdownWrite(by); }
const std::atomic<bool>& Stream::watchPeer() { return session_->watchPeer(); }
void Stream::unwatchPeer() noexcept { session_->unwatchPeer(); }

}  // namespace gort::tls
