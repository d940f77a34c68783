// What a handshake has settled, as text.
#include <gort/tls.h>
#include <openssl/x509v3.h>

#include <ctime>
#include <mutex>
#include <new>
#include <string_view>

#include "owned.h"
#include "session.h"

namespace gort::tls::detail {
namespace {

std::string printed(auto print) {
  const Bio text(BIO_new(BIO_s_mem()));
  if (!text) throw std::bad_alloc();
  print(text.get());
  char* bytes = nullptr;
  const long size = BIO_get_mem_data(text.get(), &bytes);
  return size > 0 ? std::string(bytes, size) : std::string();
}

std::string textOf(const X509_NAME* name) {
  constexpr unsigned long kInUtf8 = XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB;
  return printed([&](BIO* text) { X509_NAME_print_ex(text, name, 0, kInUtf8); });
}

std::string inHexadecimal(const unsigned char* bytes, std::size_t size) {
  return printed([&](BIO* text) {
    for (std::size_t i = 0; i < size; ++i) BIO_printf(text, "%02x", bytes[i]);
  });
}

Certificate describe(const X509* certificate) {
  const ASN1_INTEGER* serial = X509_get0_serialNumber(certificate);
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned digestSize = 0;
  X509_digest(certificate, EVP_sha256(), digest, &digestSize);
  std::tm end{};
  ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end);
  char date[32] = "";
  std::strftime(date, sizeof date, "%FT%TZ", &end);
  Certificate described{
      .subject = textOf(X509_get_subject_name(certificate)),
      .issuer = textOf(X509_get_issuer_name(certificate)),
      .serial = inHexadecimal(ASN1_STRING_get0_data(serial), ASN1_STRING_length(serial)),
      .sha256 = inHexadecimal(digest, digestSize),
      .notAfter = date};

  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    described.altNames.push_back(printed(
        [&](BIO* text) { GENERAL_NAME_print(text, sk_GENERAL_NAME_value(names.get(), i)); }));
  }
  return described;
}

}  // namespace

Details Session::details() {
  const std::lock_guard held(lock_);
  const SSL* ssl = ssl_.get();
  const char* name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  const unsigned char* protocol = nullptr;
  unsigned protocolSize = 0;
  SSL_get0_alpn_selected(ssl, &protocol, &protocolSize);
  const X509* peer = SSL_get0_peer_certificate(ssl);
  return {.version = SSL_get_version(ssl),
          .cipher = SSL_get_cipher_name(ssl),
          .serverName = name != nullptr ? name : "",
          .protocol = {protocol, protocol + protocolSize},
          .peer = peer != nullptr ? std::optional(describe(peer)) : std::nullopt};
}

}  // namespace gort::tls::detail
