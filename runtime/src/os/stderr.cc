#include "os/stderr.h"

#include <gort/internal/check.h>
#include <gort/internal/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/raw_text.h"

namespace gort::detail {

void writeToStderr(std::string_view text) noexcept {
  while (!text.empty()) {
    const long written = rawSyscall(SYS_write, STDERR_FILENO, text.data(), text.size());
    if (written == -EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

void fatal(std::string_view message) noexcept {
  writeToStderr((RawText() << "gort: fatal: " << message << "\n").view());
  std::abort();
}

}  // namespace gort::detail
