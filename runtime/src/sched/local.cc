#include <gort/local.h>

#include "core/m.h"

namespace gort::detail {
namespace {

void destroyAll(LocalValue*& newest) noexcept {
  // A destructor may make another.
  while (newest != nullptr) delete std::exchange(newest, newest->older);
}

// Its address is never kept across a wait, since a goroutine has no use for it.
constinit thread_local LocalValue* threadsLocals = nullptr;

G* callingG() noexcept {
  if (G* g = currentG()) return g;
  const M* m = currentM();
  return m != nullptr ? m->g.get() : nullptr;  // inside blocking()
}

[[gnu::noinline]] LocalValue*& localsOfThread() noexcept {
  struct Ender {
    ~Ender() { destroyAll(threadsLocals); }
  };
  thread_local const Ender kEnder;
  return threadsLocals;
}

}  // namespace

LocalValue*& locals() noexcept {
  G* g = callingG();
  return g != nullptr ? g->locals : localsOfThread();
}

std::uint64_t assignKey(std::atomic<std::uint64_t>& key) noexcept {
  static constinit std::atomic<std::uint64_t> last{0};
  std::uint64_t none = 0;
  key.compare_exchange_strong(none, ++last);
  return key.load();
}

void endLocals() noexcept { destroyAll(locals()); }

}  // namespace gort::detail
