// Puts a goroutine in each state, and traps. Each calls outer(), which calls its own step.
#include <gort/runtime.h>
#include <unistd.h>

#include <csignal>

using namespace std::chrono_literals;

namespace {

std::atomic<bool> stop = false;
std::atomic<int> arrived = 0;
gort::Semaphore gate(0);

void noTailCall() { asm volatile(""); }

[[gnu::noinline]] void receive() {
  [[maybe_unused]] const volatile int secret = 4242;
  ++arrived;
  gort::Chan<int>().recv();
  noTailCall();
}

[[gnu::noinline]] void spinPurely() {
  gort::pure([] {
    for (++arrived; !stop;) {
    }
  });
  noTailCall();
}

[[gnu::noinline]] void spin() {
  for (++arrived; !stop;) {
  }
}

[[gnu::noinline]] void block() {
  gort::blocking([] { ++arrived, gate.acquire(); });
  noTailCall();
}

[[gnu::noinline]] void outer(void (*step)()) {
  step();
  noTailCall();
}

[[gnu::noinline]] void trap() {
  std::raise(SIGTRAP);
  noTailCall();
}

}  // namespace

int main() {
  // block() keeps one P. On the other, nothing else runs between the last go() and the trap.
  const gort::Options options{
      .procs = 2, .handoff = false, .timeSlice = 500ms, .firstSlice = 500ms, .exitGrace = 0s};
  gort::run(options, [] {
    for (const auto step : {receive, block, spinPurely, spin}) gort::go([step] { outer(step); });
    while (arrived < 4) gort::sleep(1ms);
    gort::go([] {});
    outer(trap);
    stop = true;
    gate.release();
  });
}
