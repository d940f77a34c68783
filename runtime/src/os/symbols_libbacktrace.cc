#include <backtrace.h>

#include <boost/core/demangle.hpp>
#include <mutex>

#include "os/symbols.h"

namespace gort::detail {
namespace {

constexpr std::size_t kMostInlined = 32;

struct Symbol {
  const char* function = nullptr;
  const char* file = nullptr;
  int line = 0;
};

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

std::vector<Place> placesOf(std::uintptr_t pc) {
  std::vector<Place> places;
  for (const auto& [function, file, line] : symbolsOf(pc)) {
    places.push_back({function != nullptr ? boost::core::demangle(function) : "", file, line});
  }
  return places;
}

}  // namespace gort::detail
