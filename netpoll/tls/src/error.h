#pragma once

#include <system_error>

namespace gort::tls::detail {

/// The first cause in this thread's queue, which it empties. No wait may lie between the call that
/// failed and this one.
std::error_code takeOpenSslError() noexcept;

/// For an X509_V_ERR code.
std::error_code certificateError(long verdict) noexcept;

}  // namespace gort::tls::detail
