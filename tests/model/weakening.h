// Decides, for each operation of a model, whether it is the one to weaken.
#pragma once

#include "model/checker.h"

namespace gort::model {

/// Where an operation is written. As a default argument, here() is the caller's place.
struct Site {
  const char* function;
  const char* file;
  unsigned line;

  static constexpr Site here(const char* function = __builtin_FUNCTION(),
                             const char* file = __builtin_FILE(),
                             unsigned line = __builtin_LINE()) {
    return {function, file, line};
  }
};

/// Applies from now on. Null: none.
void weaken(const Weakening* weakening);

/// False if the weakening has met nothing to weaken, as when its function has been renamed.
bool weakeningApplied();

bool isWeakened(Weakening::How how, Op op, const Site& site);

/// True, unless this is the step to omit.
bool does(std::string_view step);

}  // namespace gort::model
