#pragma once

#include <gort/internal/nanos.h>
#include <gort/internal/section.h>

namespace gort::detail {

/// The caller's next blocking() call computes in the kernel for up to `time` even if it does not
/// block. Its slice and its grace begin that much later. Granted once a slice, and only to a young
/// one.
void expectKernelWork(const Section& section, Nanos time) noexcept;

}  // namespace gort::detail
