// What all of a run's TLS connections share.
#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>

namespace gort::load {

struct TlsOptions {
  bool insecure = false;
  std::string caFile;  ///< Empty: the system's authorities.
  std::string certFile;
  std::string keyFile;  ///< Empty: in the certificate's file.
};

using Ssl = std::unique_ptr<SSL, decltype(&SSL_free)>;

class Tls {
 public:
  /// Throws std::invalid_argument, which names the flag whose file is at fault.
  Tls(const TlsOptions& options, std::string host, bool http2);

  /// For a socket whose connect may still be under way.
  Ssl open(int socket) const;
  /// After the handshake: empty, or why the connection is of no use.
  std::string checkProtocol(const SSL* ssl) const;

  /// Why a call has failed, for SSL_ERROR_SSL.
  static std::string explain(const SSL* ssl);

 private:
  std::shared_ptr<SSL_CTX> context_;
  std::string host_;
  bool http2_;
};

}  // namespace gort::load
