// Where the program's code is loaded.
#pragma once

#include <cstddef>
#include <cstdint>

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

}  // namespace gort::detail
