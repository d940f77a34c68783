#include "tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <new>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace gort::load {
namespace {

std::string takeReason() {
  const unsigned long error = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "an error without a name";
}

void requireFile(int result, const std::string& flag, const std::string& file) {
  if (result != 1) throw std::invalid_argument(flag + ": cannot use " + file + ": " + takeReason());
}

}  // namespace

Tls::Tls(const TlsOptions& options, std::string host, bool http2)
    : context_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free),
      host_(std::move(host)),
      http2_(http2) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw std::bad_alloc();
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);  // a reply's framing shows a cut
  const std::string_view offer = http2 ? "\x02h2" : "\x08http/1.1";
  SSL_CTX_set_alpn_protos(context, reinterpret_cast<const unsigned char*>(offer.data()),
                          static_cast<unsigned>(offer.size()));
  if (!options.insecure) SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (!options.caFile.empty()) {
    requireFile(SSL_CTX_load_verify_file(context, options.caFile.c_str()), "--cacert",
                options.caFile);
    X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  } else if (!options.insecure) {
    SSL_CTX_set_default_verify_paths(context);
  }
  if (options.certFile.empty()) return;
  const std::string& key = options.keyFile.empty() ? options.certFile : options.keyFile;
  requireFile(SSL_CTX_use_certificate_chain_file(context, options.certFile.c_str()), "--cert",
              options.certFile);
  requireFile(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "--key", key);
}

Ssl Tls::open(int socket) const {
  Ssl ssl(SSL_new(context_.get()), SSL_free);
  const char* host = host_.c_str();
  // RFC 6066 allows no address as the server's name.
  if (!ssl || SSL_set_fd(ssl.get(), socket) != 1 ||
      (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl.get()), host) != 1 &&
       (SSL_set1_host(ssl.get(), host) != 1 || SSL_set_tlsext_host_name(ssl.get(), host) != 1))) {
    throw std::runtime_error("cannot set up TLS: " + takeReason());
  }
  SSL_set_connect_state(ssl.get());
  return ssl;
}

std::string Tls::checkProtocol(const SSL* ssl) const {
  const unsigned char* chosen = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl, &chosen, &size);
  return http2_ && size == 0 ? "the server does not offer HTTP/2" : "";
}

std::string Tls::explain(const SSL* ssl) {
  const std::string reason = takeReason();
  const long verdict = SSL_get_verify_result(ssl);
  if (verdict == X509_V_OK || SSL_get_verify_mode(ssl) == SSL_VERIFY_NONE) return "TLS: " + reason;
  return std::string("its certificate is refused: ") + X509_verify_cert_error_string(verdict) +
         " (see --cacert and --insecure)";
}

}  // namespace gort::load
