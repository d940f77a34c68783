// A connection's bytes, plain or through TLS. The calls are those of net::Conn.
#pragma once

#include <gort/net.h>
#include <gort/tls.h>

#include <optional>

namespace gort::http::detail {

class Transport {
 public:
  explicit Transport(net::Conn& socket) noexcept : socket_(socket) {}

  net::Conn& socket() const noexcept { return socket_; }
  bool secure() const noexcept { return tls_.has_value(); }

  /// Waits.
  Result<> acceptTls(const tls::Identity& identity, const Deadline& by) {
    static constexpr std::string_view kProtocols[] = {"http/1.1", "http/1.0"};
    Result<tls::Stream> stream = tls::Stream::accept(socket_, identity, by, kProtocols);
    if (!stream) return stream.error();
    tls_ = *std::move(stream);
    return {};
  }

  Result<> waitReadable(const Deadline& by) {
    return tls_ ? tls_->waitReadable(by) : socket_.waitReadable(by);
  }
  Result<std::size_t> tryRead(std::span<char> into) {
    return tls_ ? forgiveTruncation(tls_->tryRead(into)) : socket_.tryRead(into);
  }
  Result<std::size_t> read(std::span<char> into, const Deadline& by) {
    return tls_ ? forgiveTruncation(tls_->read(into, by)) : socket_.read(into, by);
  }
  bool holdsInput() const noexcept { return tls_ && tls_->holdsInput(); }
  /// At least as much as has come and can be read; 0 if nothing has.
  std::size_t unreadAtMost() const noexcept {
    constexpr std::size_t kTwoRecords = std::size_t{34} << 10;  // one decrypted, one read ahead
    return socket_.unread() + (holdsInput() ? kTwoRecords : 0);
  }

  Result<> write(std::string_view bytes, const Deadline& by) {
    return tls_ ? tls_->write(bytes, by) : socket_.write(bytes, by);
  }
  Result<> shutdownWrite(const Deadline& by) {
    return tls_ ? tls_->shutdownWrite(by) : socket_.shutdownWrite();
  }

  const std::atomic<bool>& watchPeer(std::optional<char> nextByte) {
    return tls_ && nextByte ? tls_->watchPeer() : socket_.watchPeer(nextByte);
  }
  bool unwatchPeer() noexcept {
    if (!tls_) return socket_.unwatchPeer();
    tls_->unwatchPeer();  // it sends a byte of its own, and remembers that itself
    return false;
  }

 private:
  // Many clients skip the closing alert, and a request's own framing shows whether it is whole.
  static Result<std::size_t> forgiveTruncation(Result<std::size_t> size) noexcept {
    return size.error() == tls::Errc::kTruncated ? std::size_t{0} : size;
  }

  net::Conn& socket_;
  std::optional<tls::Stream> tls_;
};

}  // namespace gort::http::detail
