#include "os/code.h"

#include <backtrace.h>
#include <cxxabi.h>
#include <link.h>
#include <sys/auxv.h>

#include <cstring>
#include <memory>
#include <mutex>

namespace gort::detail {
namespace {

constexpr std::size_t kMostInlined = 32;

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

struct Symbol {
  const char* function = nullptr;
  const char* file = nullptr;
  int line = 0;
};

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : symbol;
}

std::vector<Symbol> symbolsOf(std::uintptr_t pc) {
  const auto ignore = [](void*, const char*, int) {};
  // Its own thread safety would have each of two first callers read all the debug information.
  static constinit std::mutex oneAtATime;
  const std::lock_guard held(oneAtATime);
  static backtrace_state* const kState = backtrace_create_state(nullptr, 0, ignore, nullptr);
  std::vector<Symbol> symbols;
  symbols.reserve(kMostInlined);  // the callbacks must not throw
  const auto onLine = [](void* into, std::uintptr_t, const char* file, int line, const char* name) {
    auto& list = *static_cast<std::vector<Symbol>*>(into);
    list.push_back({name, file, line});
    return list.size() == kMostInlined ? 1 : 0;
  };
  const auto onSymbol = [](void* into, std::uintptr_t, const char* name, std::uintptr_t,
                           std::uintptr_t) {
    if (name != nullptr) static_cast<Symbol*>(into)->function = name;
  };
  if (kState != nullptr) backtrace_pcinfo(kState, pc, onLine, ignore, &symbols);
  if (symbols.empty()) symbols.emplace_back();
  if (kState != nullptr) backtrace_syminfo(kState, pc, onSymbol, ignore, &symbols.back());
  return symbols;
}

}  // namespace

LoadedCode findLoadedCode() {
  LoadedCode code{.isStatic = ::getauxval(AT_BASE) == 0};
  ::dl_iterate_phdr(noteObject, &code);
  return code;
}

std::vector<Place> placesOf(std::uintptr_t pc) {
  std::vector<Place> places;
  for (const auto& [function, file, line] : symbolsOf(pc)) {
    places.push_back({function != nullptr ? demangle(function) : "", file, line});
  }
  return places;
}

}  // namespace gort::detail
