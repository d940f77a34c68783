#include <atomic>

[[gnu::noinline]] bool isSet(const std::atomic<bool>& flag) { return flag.load(); }

// Calls nothing of the runtime, so only a prologue check can make it give way.
void spinUntil(const std::atomic<bool>& flag) {
  while (!isSet(flag)) {
  }
}
