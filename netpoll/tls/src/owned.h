#pragma once

#include <openssl/bio.h>

#include <memory>
#include <type_traits>

namespace gort::tls::detail {

template <class T, auto kFree>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(kFree), kFree>>;
using Bio = Owned<BIO, BIO_free>;

}  // namespace gort::tls::detail
