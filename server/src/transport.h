// A connection's bytes, plain or through TLS. The calls are those of net::Conn.
#pragma once

#include <gort/net.h>
#include <gort/tls.h>

#include <memory>
#include <optional>
#include <utility>

namespace gort::http::detail {

class Transport {
 public:
  explicit Transport(net::Conn& socket) noexcept : socket_(socket) {}

  net::Conn& socket() const noexcept { return socket_; }
  bool secure() const noexcept { return tls_.has_value(); }
  std::optional<tls::Details> details() const {
    return tls_ ? std::optional(tls_->details()) : std::nullopt;
  }

  /// The client: the socket's peer, unless a proxy has named another.
  net::Address peer() const noexcept { return client_ ? *client_ : socket_.peerAddress(); }
  void setClient(const net::Address& client) { client_ = std::make_unique<net::Address>(client); }

  /// Waits.
  Result<> acceptTls(const tls::Identity& identity, bool http2, const Deadline& by) {
    static constexpr std::string_view kProtocols[] = {"h2", "http/1.1", "http/1.0"};
    Result<tls::Stream> stream =
        tls::Stream::accept(socket_, identity, by, std::span(kProtocols).subspan(http2 ? 0 : 1));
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
  /// Uses the parts up.
  Result<> writeAll(std::span<std::string_view> parts) {
    for (std::size_t sent = 0; !parts.empty();) {
      std::string_view& first = parts.front();
      if (sent >= first.size()) {
        sent -= first.size();
        parts = parts.subspan(1);
      } else if (tls_) {
        if (const Result<> written = tls_->write(std::exchange(first, {})); !written)
          return written;
      } else {
        first.remove_prefix(sent);
        const Result<std::size_t> size = socket_.writeSome(parts);
        if (!size) return size.error();
        sent = *size;
      }
    }
    return {};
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
  std::unique_ptr<const net::Address> client_;  // apart, since it is large and rare
};

}  // namespace gort::http::detail
