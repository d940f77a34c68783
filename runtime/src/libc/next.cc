#include "libc/next.h"

#include <dlfcn.h>
#include <gort/internal/check.h>

extern "C" {
// Where a sanitizer is linked in statically, dlsym would pass it by.
#define GORT_X(name, alias) [[gnu::weak]] void __interceptor_##name();
GORT_LIBC_FUNCTIONS(GORT_X)
#undef GORT_X

// See static_libc.cc.
[[gnu::weak]] gort::detail::AnyFunction gort_static_libc(std::size_t index);
}

namespace gort::detail {

void findNextFunctions() noexcept {
  std::size_t index = 0;
  const auto find = [&index](const char* name, AnyFunction next) {
    if (next == nullptr && gort_static_libc != nullptr) next = gort_static_libc(index);
    if (next == nullptr) next = reinterpret_cast<AnyFunction>(::dlsym(RTLD_NEXT, name));
    // In a library that was loaded after libc, ours are not in front of anything.
    if (next == nullptr) next = reinterpret_cast<AnyFunction>(::dlsym(RTLD_DEFAULT, name));
    GORT_CHECK(next != nullptr,
               "libc's locks were not found; link through the target gort::runtime");
    nextFunctions[index++].store(next, std::memory_order_relaxed);
  };
#define GORT_X(name, alias) find(#name, __interceptor_##name);
  GORT_LIBC_FUNCTIONS(GORT_X)
#undef GORT_X
}

}  // namespace gort::detail
