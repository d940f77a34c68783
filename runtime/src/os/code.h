// Where the program's code is loaded, and what the functions there are called.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gort::detail {

struct Range {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
  bool contains(std::uintptr_t address) const noexcept { return low <= address && address < high; }
};

struct LoadedCode {
  Range program;
  Range runtime;  ///< Differs if gort is part of a shared library.
  Range libc;
  std::size_t threadLocalBytes = 0;
  bool isStatic = false;  ///< Then libc is part of the program.
};
LoadedCode findLoadedCode();

struct Place {
  std::string function;  ///< Empty if it is not known.
  const char* file = nullptr;
  int line = 0;
};

/// Innermost first: one for each function that was inlined at `pc`.
std::vector<Place> placesOf(std::uintptr_t pc);

}  // namespace gort::detail
