// Why Go 1.14 added preemption by signal. A loop that calls nothing never checks whether it should
// step aside, so without signals it starves its neighbour and holds up a stop-the-world.
#include <gort/runtime.h>

#include <atomic>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

namespace {

enum class Loop { kNotStarted, kRunning, kEnded };

const char* when(Loop seen) { return seen == Loop::kRunning ? "during" : "only after"; }

void demonstrate(const char* name, gort::Preempt preempt) {
  std::atomic<Loop> loop = Loop::kNotStarted;
  std::atomic<bool> stop = false;
  Loop neighbourSaw{};
  Loop stopperSaw{};

  gort::run({.procs = 1, .preempt = preempt}, [&] {
    gort::WaitGroup pending;
    pending.add(2);
    gort::go([&] {
      while (loop == Loop::kNotStarted) gort::yield();
      neighbourSaw = loop;
      pending.done();
    });
    // Plain threads, since the loop will have the only P.
    std::thread stopper([&] {
      while (loop == Loop::kNotStarted) std::this_thread::yield();
      gort::stopTheWorld([&] { stopperSaw = loop; });
      pending.done();
    });
    std::thread referee([&] {
      (void)pending.wait(1s);  // ends the loop once both are through, or gives up on them
      stop = true;
    });

    gort::pure([&] {
      loop = Loop::kRunning;
      while (!stop.load(std::memory_order_relaxed)) {
      }
      loop = Loop::kEnded;
    });

    pending.wait();
    gort::blocking([&] {
      stopper.join();
      referee.join();
    });
  });
  std::cout << name << ": the neighbour ran " << when(neighbourSaw) << " the loop\n"
            << name << ": the world stopped " << when(stopperSaw) << " the loop\n";
}

}  // namespace

int main() {
  demonstrate("cooperative", gort::Preempt::kCooperative);
  demonstrate("go", gort::Preempt::kGo);
  demonstrate("demand", gort::Preempt::kDemand);
}
