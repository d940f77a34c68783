// Where there is no libbacktrace: exported names, and otherwise what addr2line takes.
#include <dlfcn.h>
#include <link.h>

#include <boost/core/demangle.hpp>
#include <sstream>

#include "os/symbols.h"

namespace gort::detail {

std::vector<Place> placesOf(std::uintptr_t pc) {
  Dl_info info{};
  void* object = nullptr;
  if (::dladdr1(reinterpret_cast<void*>(pc), &info, &object, RTLD_DL_LINKMAP) == 0)
    return {Place{}};
  if (info.dli_sname != nullptr) return {{boost::core::demangle(info.dli_sname)}};
  std::ostringstream text;
  text << info.dli_fname << "+0x" << std::hex << pc - static_cast<link_map*>(object)->l_addr;
  return {{text.str()}};
}

}  // namespace gort::detail
