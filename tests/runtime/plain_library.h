// Somebody else's shared library: it knows nothing of gort, and has no stack-clash protection.
#pragma once

#include <functional>

namespace gort::test {

/// Calls `body` under a recursive pthread mutex of its own.
void underLibrarysLock(const std::function<void()>& body);

/// Recurses for ever in frames of 320 KiB, and writes to the far end of each only.
int recurseInLargeFrames();

}  // namespace gort::test
