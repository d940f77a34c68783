// Lets a goroutine that mostly waits do so on a cheap stack, and borrow a full one for its work.
#pragma once

#include <gort/detail/spawn.h>

namespace gort::detail {

/// For spawn(). Where a guard would cost mappings this stack has none, so only code of a known
/// depth may run on it.
inline constexpr StackKind kShallowStack = 1;

bool callOnFullStack(void (*call)(void*) noexcept, void* argument) noexcept;

/// Calls `f` on a stack of Options::stackSize, or in place if the caller's is not a shallow one.
/// Returns false, without calling it, if there is no memory or mapping for that. Waits.
template <class F>
[[nodiscard]] bool onFullStack(F f) noexcept {
  static_assert(std::is_nothrow_invocable_v<F>, "an exception cannot cross to another stack");
  return callOnFullStack([](void* callable) noexcept { (*static_cast<F*>(callable))(); }, &f);
}

}  // namespace gort::detail
