// For a program that is linked with -static, and so has no dlsym to find libc's functions by.
//
// These names exist only there, so no other link may see this file. It is libgort_static_libc.a,
// and beside that is a libgort_static_libc.so which adds nothing: the linker takes whichever fits.
#include <cstddef>

#include "libc/functions.h"

extern "C" {

#define GORT_X(name, alias) void alias();
GORT_LIBC_FUNCTIONS(GORT_X)
#undef GORT_X

using AnyFunction = void (*)();

AnyFunction gort_static_libc(std::size_t index) {
#define GORT_X(name, alias) alias,
  static constexpr AnyFunction kAll[] = {GORT_LIBC_FUNCTIONS(GORT_X)};
#undef GORT_X
  return kAll[index];
}

// A weak reference, as to the above, takes nothing out of an archive. The link asks for this.
void gort_link_static_libc() {}
}
