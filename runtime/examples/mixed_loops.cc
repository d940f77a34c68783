// A bare loop and one that lives in libstdc++ and malloc both advance on one P.
//
// The first is switched out, as in Go. The second may own a lock when its time is up, so it is held
// on its thread while the P moves to another.
#include <gort/runtime.h>

#include <atomic>
#include <iostream>
#include <sstream>

using namespace std::chrono_literals;

int main() {
  gort::run({.procs = 1}, [] {
    std::atomic<bool> stop = false;
    std::uint64_t steps = 0;
    std::uint64_t strings = 0;

    gort::WaitGroup group;
    group.go([&] {
      gort::pure([&] {
        while (!stop.load(std::memory_order_relaxed)) ++steps;
      });
    });
    group.go([&] {
      while (!stop.load(std::memory_order_relaxed)) {
        std::ostringstream text;
        text << "this is string number " << ++strings;
      }
    });
    gort::sleep(100ms);
    stop = true;
    group.wait();

    const gort::Stats stats = gort::stats();
    std::cout << "steps: " << steps << "\nstrings: " << strings << "\nswitches: " << stats.switches
              << "\nholds: " << stats.holds << '\n';
  });
}
