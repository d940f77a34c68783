// The stack is borrowed from a dead G in the P's cache. So work that does not wait runs on the same
// warm stack every time, however many goroutines there are.
#include <gort/internal/full_stack.h>
#include <gort/internal/sanitizer.h>
#include <gort/internal/section.h>
#include <gort/local.h>

#include "sched/g_cache.h"

namespace gort::detail {
namespace {

/// For dumps, trimming, overflows and ASan, which all ask the G where its stack is.
struct Bounds {
  explicit Bounds(const Stack& stack) noexcept
      : kind(stack.kind), low(stack.low), high(stack.high) {}
  void giveTo(Stack& stack) const noexcept {
    stack.kind = kind;
    stack.low = low;
    stack.high = high;
  }

  StackKind kind;
  std::byte* low;
  std::byte* high;
};

struct Borrowing {
  void (*call)(void*) noexcept;
  void* argument;
  Bounds own;
};

[[gnu::no_sanitize_address]] void onBorrowedStack(void* argument) noexcept {
  const Borrowing& borrowing = *static_cast<Borrowing*>(argument);
#if GORT_ASAN
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
#endif
  borrowing.call(borrowing.argument);
  endLocals();  // their destructors are the user's code
#if GORT_ASAN
  __sanitizer_start_switch_fiber(nullptr, borrowing.own.low,
                                 borrowing.own.high - borrowing.own.low);
#endif
}

}  // namespace

bool callOnFullStack(void (*call)(void*) noexcept, void* argument) noexcept {
  G* g = currentG();
  if (g == nullptr || g->stack.kind != kShallowStack) return call(argument), true;
  G* lender = nullptr;
  {
    const Section section(MayMove::kYes);
    MemoryError error{};
    lender = takeG(*g->sched, g->m->p, kFullStack, error);
  }
  if (lender == nullptr) return false;

  Borrowing borrowing{call, argument, Bounds(g->stack)};
  Bounds(lender->stack).giveTo(g->stack);
#if GORT_ASAN
  void* fakeStack = nullptr;
  __sanitizer_start_switch_fiber(&fakeStack, g->stack.low, g->stack.high - g->stack.low);
#endif
  arch::callOnStack(&borrowing, onBorrowedStack, g->stack.high);
#if GORT_ASAN
  __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
#endif
  borrowing.own.giveTo(g->stack);

  const Section section(MayMove::kYes);
  putG(*g->sched, g->m->p, *lender);
  return true;
}

}  // namespace gort::detail
