// What the function at an address is called.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gort::detail {

struct Place {
  std::string function;  ///< Empty if it is not known.
  const char* file = nullptr;
  int line = 0;
};

/// Innermost first: one for each function that was inlined at `pc`.
std::vector<Place> placesOf(std::uintptr_t pc);

}  // namespace gort::detail
