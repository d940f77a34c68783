// Makes `errno` follow the goroutine.
//
// glibc declares errno's address constant, so the compiler may compute it once and use it after a
// wait, when it belongs to another thread. This accessor is evaluated at every use.
#pragma once

#include <cerrno>

namespace gort::detail {
int* errnoAddress() noexcept;
}

#undef errno
#define errno (*::gort::detail::errnoAddress())
