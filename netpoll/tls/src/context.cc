// Identity and Trust: OpenSSL's settings, and the files that users give.
#include <gort/tls.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>

#include "error.h"
#include "session.h"

namespace gort::tls {
namespace {

[[noreturn]] void rejectFile(const std::string& file, const std::string& fault) {
  const std::error_code error = detail::takeOpenSslError();
  if (error.category() == std::generic_category() && error != std::errc::protocol_error) {
    throw std::runtime_error("cannot read " + file + ": " + error.message());
  }
  throw std::runtime_error(file + ' ' + fault + " (" + error.message() + ')');
}

std::shared_ptr<SSL_CTX> newContext(const SSL_METHOD* method) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) throw std::system_error(detail::takeOpenSslError(), "cannot set up OpenSSL");
  SSL_CTX* settings = context.get();
  if (SSL_CTX_get_min_proto_version(settings) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
  }
  // It would let a peer compute on an established connection, past the HandshakeSlot.
  SSL_CTX_set_options(settings, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(settings, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(settings, 1);  // one recv for a record, not two
  // Tickets resume a session without a cache, and so without its lock.
  SSL_CTX_set_session_cache_mode(settings, SSL_SESS_CACHE_OFF);
  return context;
}

void loadKey(SSL_CTX* context, const std::string& file, const std::string& certFile) {
  // Left alone, OpenSSL would ask on the terminal.
  bool encrypted = false;
  SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void* asked) {
    *static_cast<bool*>(asked) = true;
    return -1;
  });
  const X509* certificate = SSL_CTX_get0_certificate(context);
  const bool loaded = SSL_CTX_use_PrivateKey_file(context, file.c_str(), SSL_FILETYPE_PEM) == 1;
  SSL_CTX_set_default_passwd_cb(context, nullptr);
  if (loaded && X509_check_private_key(certificate, SSL_CTX_get0_privatekey(context)) == 1) return;
  if (encrypted) {
    ERR_clear_error();
    throw std::runtime_error("the key in " + file +
                             " is encrypted; `openssl pkey -in KEY -out NEW` decrypts it");
  }
  if (ERR_GET_LIB(ERR_peek_last_error()) == ERR_LIB_X509) {
    rejectFile(file, "has a key that does not belong to the first certificate in " + certFile);
  }
  rejectFile(file, "has no private key in PEM form");
}

}  // namespace

Identity::Identity(const std::string& certFile, const std::string& keyFile)
    : context_(newContext(TLS_server_method())) {
  SSL_CTX* context = context_.get();
  if (SSL_CTX_use_certificate_chain_file(context, certFile.c_str()) != 1) {
    rejectFile(certFile, "has no usable certificate chain in PEM form");
  }
  loadKey(context, keyFile.empty() ? certFile : keyFile, certFile);
  SSL_CTX_set_alpn_select_cb(context, detail::Session::chooseProtocol, nullptr);
}

Trust::Trust(const std::string& caFile) : context_(newContext(TLS_client_method())) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (caFile.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (SSL_CTX_load_verify_file(context, caFile.c_str()) != 1) {
    rejectFile(caFile, "has no certificate in PEM form");
  }
}

}  // namespace gort::tls
