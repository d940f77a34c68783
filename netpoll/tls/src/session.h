// One connection's OpenSSL object, behind calls that never wait for the peer.
//
// Invariant: nothing inside OpenSSL waits, so a call and the reading of its thread's error queue
// happen on one thread. OpenSSL reads what the socket has at hand, and writes into memory.
// Not chosen: parking inside the BIO. The goroutine could come back on another thread.
#pragma once

#include <gort/net.h>
#include <gort/sync.h>
#include <gort/tls.h>
#include <openssl/ssl.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace gort::tls::detail {

class Session {
 public:
  explicit Session(net::Conn& conn) noexcept : conn_(conn) {}

  /// With an empty `host`, as the server. Waits.
  Result<> handshake(SSL_CTX* context, const std::string& host,
                     std::span<const std::string_view> protocols, const Deadline& by);

  /// See Stream.
  Details details();
  Result<> waitReadable(const Deadline& by);
  Result<std::size_t> tryRead(std::span<char> into, const Deadline& by);
  bool holdsInput() const noexcept { return readable_; }
  Result<> write(std::string_view bytes, const Deadline& by);
  Result<> shutdownWrite(const Deadline& by);
  const std::atomic<bool>& watchPeer();
  void unwatchPeer() noexcept;

  /// OpenSSL's callback for ALPN.
  static int chooseProtocol(SSL* ssl, const unsigned char** choice, unsigned char* size,
                            const unsigned char* offers, unsigned offersSize, void*) noexcept;

 private:
  struct Bio;

  std::error_code open(SSL_CTX* context, const std::string& host) noexcept;
  std::error_code explain(int result) noexcept;
  Result<> send(const Deadline& by, const auto& encrypt);

  net::Conn& conn_;
  std::span<const std::string_view> protocols_;  // during the handshake
  bool readable_ = false;                        // the reader's: OpenSSL needs no more bytes

  Mutex lock_;  // over the next four
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_{nullptr, SSL_free};
  std::string outgoing_;
  std::error_code starvedBy_;  // why the BIO last gave no bytes
  bool heardTls_ = false;

  Mutex writeLock_;  // over the rest; taken before lock_
  std::error_code writeError_;
  bool firstByteSent_ = false;
};

}  // namespace gort::tls::detail
