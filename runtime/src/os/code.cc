#include "os/code.h"

#include <link.h>
#include <sys/auxv.h>

#include <cstring>

namespace gort::detail {
namespace {

int noteObject(dl_phdr_info* object, std::size_t, void* into) {
  auto& code = *static_cast<LoadedCode*>(into);
  const bool isFirst = code.program.high == 0;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& segment = object->dlpi_phdr[i];
    if (segment.p_type == PT_TLS) code.threadLocalBytes += segment.p_memsz + segment.p_align;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::uintptr_t low = object->dlpi_addr + segment.p_vaddr;
    const Range range{low, low + segment.p_memsz};
    if (isFirst) code.program = range;
    if (range.contains(reinterpret_cast<std::uintptr_t>(&noteObject))) code.runtime = range;
    if (std::strstr(object->dlpi_name, "/libc.so") != nullptr) code.libc = range;
  }
  return 0;
}

}  // namespace

LoadedCode findLoadedCode() {
  LoadedCode code{.isStatic = ::getauxval(AT_BASE) == 0};
  ::dl_iterate_phdr(noteObject, &code);
  if (code.isStatic) code.libc = code.program;
  return code;
}

}  // namespace gort::detail
