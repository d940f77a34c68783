#include "error.h"

#include <gort/tls.h>
#include <openssl/err.h>
#include <openssl/x509.h>

namespace gort::tls {
namespace {

// The values are OpenSSL's packed codes. Errc's have no library, and verdicts on a certificate go
// under the one that is left to applications.
class Category : public std::error_category {
 public:
  const char* name() const noexcept override { return "tls"; }

  std::string message(int value) const override {
    if (value == static_cast<int>(Errc::kNotTls)) return "the peer does not speak TLS";
    if (value == static_cast<int>(Errc::kTruncated)) return "the peer left without closing TLS";
    if (ERR_GET_LIB(value) == ERR_LIB_USER) {
      return std::string("bad certificate: ") +
             X509_verify_cert_error_string(ERR_GET_REASON(value));
    }
    const char* reason = ERR_reason_error_string(value);
    return reason != nullptr ? reason : "OpenSSL's error " + std::to_string(value);
  }
};

constinit const Category kCategory;

}  // namespace

std::error_code make_error_code(Errc code) noexcept { return {static_cast<int>(code), kCategory}; }

std::error_code detail::takeOpenSslError() noexcept {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (code == 0) return std::make_error_code(std::errc::protocol_error);
  if (ERR_SYSTEM_ERROR(code)) return {ERR_GET_REASON(code), std::generic_category()};
  return {static_cast<int>(code), kCategory};
}

std::error_code detail::certificateError(long verdict) noexcept {
  return {static_cast<int>(ERR_PACK(ERR_LIB_USER, 0, verdict)), kCategory};
}

}  // namespace gort::tls
