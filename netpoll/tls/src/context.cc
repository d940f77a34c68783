// Identity and Trust: OpenSSL's settings, and the files that users give.
#include <gort/tls.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <ctime>
#include <stdexcept>

#include "error.h"
#include "owned.h"
#include "session.h"

namespace gort::tls {
namespace {

using detail::Bio;
using detail::Owned;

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

// OpenSSL takes an indented block, as YAML leaves it, for a comment.
Bio readWithoutIndents(const std::string& file) {
  constexpr std::size_t kLargest = std::size_t{16} << 20;
  const Bio source(BIO_new_file(file.c_str(), "r"));
  Bio text(BIO_new(BIO_s_secmem()));
  if (!source || !text) rejectFile(file, "cannot be read");
  BIO_set_mem_eof_return(text.get(), 0);
  bool indent = true;
  char c = 0;
  for (std::size_t i = 0; i < kLargest && BIO_read(source.get(), &c, 1) == 1; ++i) {
    if (indent && (c == ' ' || c == '\t')) continue;
    indent = c == '\n';
    BIO_write(text.get(), &c, 1);
  }
  if (ERR_peek_error() != 0) rejectFile(file, "cannot be read");
  return text;
}

// Left alone, OpenSSL would ask on the terminal.
int refusePassword(char*, int, int, void* asked) {
  if (asked != nullptr) *static_cast<bool*>(asked) = true;
  return -1;
}

/// Hands each further certificate to `take`. False if one is malformed or not taken.
bool takeTheRest(BIO* text, auto take) {
  for (;;) {
    const Owned<X509, X509_free> next(PEM_read_bio_X509(text, nullptr, refusePassword, nullptr));
    if (!next && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) {
      return ERR_clear_error(), true;
    }
    if (!next || !take(next.get())) return false;
  }
}

void loadChain(SSL_CTX* context, const std::string& file) {
  const Bio text = readWithoutIndents(file);
  const Owned<X509, X509_free> own(
      PEM_read_bio_X509_AUX(text.get(), nullptr, refusePassword, nullptr));
  const auto add = [&](X509* next) { return SSL_CTX_add1_chain_cert(context, next) == 1; };
  if (!own || SSL_CTX_use_certificate(context, own.get()) != 1 || !takeTheRest(text.get(), add)) {
    rejectFile(file, "has no usable certificate chain in PEM form");
  }
}

void loadKey(SSL_CTX* context, const std::string& file, const std::string& certFile) {
  bool encrypted = false;
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(readWithoutIndents(file).get(), nullptr, refusePassword, &encrypted));
  const X509* certificate = SSL_CTX_get0_certificate(context);
  const bool loaded = key && SSL_CTX_use_PrivateKey(context, key.get()) == 1;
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

void requireClients(SSL_CTX* context, const std::string& file) {
  const Bio text = readWithoutIndents(file);
  X509_STORE* store = X509_STORE_new();
  if (store == nullptr) rejectFile(file, "cannot be read");
  SSL_CTX_set0_verify_cert_store(context, store);          // so that none is added to our own chain
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // an intermediate will do
  const auto trust = [&](X509* authority) {
    return X509_STORE_add_cert(store, authority) == 1 &&
           SSL_CTX_add_client_CA(context, authority) == 1;
  };
  const Owned<X509, X509_free> first(
      PEM_read_bio_X509(text.get(), nullptr, refusePassword, nullptr));
  if (!first || !trust(first.get()) || !takeTheRest(text.get(), trust)) {
    rejectFile(file, "has no usable certificates in PEM form");
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without one, OpenSSL fails a client that resumes. Each context has its own keys for tickets.
  constexpr unsigned char kAny[] = "gort";
  SSL_CTX_set_session_id_context(context, kAny, sizeof kAny);
}

std::optional<std::string> dateFaultOf(const X509* certificate) {
  const ASN1_TIME* start = X509_get0_notBefore(certificate);
  const ASN1_TIME* end = X509_get0_notAfter(certificate);
  const bool expired = X509_cmp_current_time(end) < 0;
  if (!expired && X509_cmp_current_time(start) <= 0) return std::nullopt;
  char name[256] = "";
  X509_NAME_oneline(X509_get_subject_name(certificate), name, sizeof name);
  std::tm time{};
  ASN1_TIME_to_tm(expired ? end : start, &time);
  char date[32] = "";
  std::strftime(date, sizeof date, "%F %T UTC", &time);
  return std::string("the certificate ") + name +
         (expired ? " expired on " : " is valid only from ") + date;
}

}  // namespace

Identity::Identity(const std::string& certFile, const std::string& keyFile,
                   const std::string& clientCaFile)
    : context_(newContext(TLS_server_method())) {
  SSL_CTX* context = context_.get();
  loadChain(context, certFile);
  loadKey(context, keyFile.empty() ? certFile : keyFile, certFile);
  if (!clientCaFile.empty()) requireClients(context, clientCaFile);
  SSL_CTX_set_alpn_select_cb(context, detail::Session::chooseProtocol, nullptr);
}

bool Identity::checksClients() const noexcept {
  return SSL_CTX_get_verify_mode(context_.get()) != SSL_VERIFY_NONE;
}

std::optional<std::string> Identity::dateFault() const {
  std::optional<std::string> fault = dateFaultOf(SSL_CTX_get0_certificate(context_.get()));
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(context_.get(), &chain);
  for (int i = 0; !fault && i < sk_X509_num(chain); ++i)
    fault = dateFaultOf(sk_X509_value(chain, i));
  return fault;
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
