// Puts a goroutine in each state, and traps. Each calls outer(), which calls its own step.
#include <gort/runtime.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

using namespace std::chrono_literals;

namespace {

std::atomic<bool> stop = false;
std::atomic<int> arrived = 0;
gort::Semaphore gate(0);
int pipeEnds[2];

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

[[gnu::noinline]] void blockUnannounced() {
  char byte = 0;
  ++arrived;
  while (::read(pipeEnds[0], &byte, 1) != 1) {
  }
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
  if (::pipe(pipeEnds) != 0) return 1;
  // So that nothing else runs between the last go() and the trap, though gdb stops threads.
  const gort::Options options{
      .procs = 1, .handoff = false, .timeSlice = 500ms, .firstSlice = 500ms, .exitGrace = 0s};
  gort::run(options, [] {
    for (const auto step : {receive, spinPurely, spin}) gort::go([step] { outer(step); });
    while (arrived < 3) gort::sleep(1ms);
    gort::go([] { outer(block); });  // loses its P even so, now that a goroutine is held
    while (arrived < 4) gort::sleep(1ms);
    gort::go([] { outer(blockUnannounced); });
    while (arrived < 5) gort::sleep(1ms);
    gort::go([] {});
    outer(trap);
    stop = true;
    gate.release();
    return ::write(pipeEnds[1], "", 1) == 1 ? void() : std::abort();
  });
}
