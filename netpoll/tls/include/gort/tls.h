// TLS 1.2 and 1.3 in blocking style, through OpenSSL, over a connection of gort/net.h.
//
// Every call marked "Waits" may fail as that connection's calls do, with an Errc, or with an error
// whose message is OpenSSL's reason.
#pragma once

#include <gort/net.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

struct ssl_ctx_st;

namespace gort::tls {

namespace detail {
class Session;
}

enum class Errc {
  kNotTls = 1,  ///< The peer's first byte belongs to another protocol.
  kTruncated,   ///< The peer finished sending without TLS's closing alert. Writing goes on.
};
std::error_code make_error_code(Errc code) noexcept;

/// A server's certificate and key. Copies are cheap, and any goroutine may use them.
class Identity {
 public:
  /// Reads PEM files: the certificate followed by its chain, and an unencrypted key. With no
  /// `keyFile`, the key is in `certFile` too. With a `clientCaFile`, each client must show a
  /// certificate that one of those in it has signed. Blocks on the disk.
  /// Throws: std::runtime_error, which names the file and its fault.
  explicit Identity(const std::string& certFile, const std::string& keyFile = {},
                    const std::string& clientCaFile = {});

  /// A line that names the first certificate that has expired or is not valid yet, if there is one.
  std::optional<std::string> dateFault() const;
  /// Whether it has a `clientCaFile`.
  bool checksClients() const noexcept;

 private:
  friend class Stream;
  std::shared_ptr<ssl_ctx_st> context_;
};

/// The authorities that a client believes. Copies are cheap, and any goroutine may use them.
class Trust {
 public:
  /// Those in a PEM file, or with none the system's. Blocks on the disk.
  /// Throws: std::runtime_error, which names the file and its fault.
  explicit Trust(const std::string& caFile = {});

 private:
  friend class Stream;
  std::shared_ptr<ssl_ctx_st> context_;
};

/// A certificate that has been checked.
struct Certificate {
  std::string subject;  ///< As in RFC 2253: `CN=client,O=Example`.
  std::string issuer;
  std::string serial;                 ///< In hexadecimal,
  std::string sha256;                 ///< as its fingerprint is.
  std::string notAfter;               ///< `2030-01-31T12:00:00Z`
  std::vector<std::string> altNames;  ///< Such as `DNS:a.example` and `URI:spiffe://a/b`.
};

/// What a handshake has settled.
struct Details {
  std::string version;  ///< `TLSv1.3`
  std::string cipher;
  std::string serverName;  ///< By SNI. May be empty, and may hold any byte.
  std::string protocol;    ///< By ALPN. May be empty.
  std::optional<Certificate> peer;
};

/// One goroutine may read while another writes. The connection stays yours to close, and must
/// neither move nor be destroyed before the stream is.
class Stream {
 public:
  /// Makes the server's handshake. If there are `protocols`, and the client offers some by ALPN,
  /// they must have one in common; the earlier ones are preferred. Waits.
  static Result<Stream> accept(net::Conn& conn, const Identity& identity, const Deadline& by = {},
                               std::span<const std::string_view> protocols = {});

  /// Makes the client's handshake, and checks that the certificate is for `host`, a name or an IP
  /// address. Waits.
  static Result<Stream> connect(net::Conn& conn, const Trust& trust, const std::string& host,
                                const Deadline& by = {});

  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// From any goroutine. Waits, for one that is encrypting.
  Details details() const;

  /// Reads at least one byte; 0 means that the peer has finished sending. After a failed deadline
  /// it can be called again. Waits.
  Result<std::size_t> read(std::span<char> into, const Deadline& by = {});

  /// Returns when a read is worth trying, so that an idle stream needs no buffer. Waits.
  Result<> waitReadable(const Deadline& by = {});
  /// Like read(), but fails with operation_would_block instead of waiting for bytes. Waits, for a
  /// writer that is encrypting.
  Result<std::size_t> tryRead(std::span<char> into);
  /// For the reader: whether the stream holds input that the connection no longer shows.
  bool holdsInput() const noexcept;

  /// Writes all the bytes, with no other write between them. Once it has failed part of the way,
  /// so does every later write. Waits.
  Result<> write(std::string_view bytes, const Deadline& by = {});

  /// Sends the closing alert, then tells the peer that no more bytes will come. Waits.
  Result<> shutdownWrite(const Deadline& by = {});

  /// As net::Conn::watchPeer(), for a writer that has more to write. Make no other call until
  /// unwatchPeer().
  const std::atomic<bool>& watchPeer();
  void unwatchPeer() noexcept;

 private:
  explicit Stream(std::unique_ptr<detail::Session> session) noexcept;

  std::unique_ptr<detail::Session> session_;
};

}  // namespace gort::tls

template <>
struct std::is_error_code_enum<gort::tls::Errc> : std::true_type {};
