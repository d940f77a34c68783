// Two goroutines that yield on one P run strictly in turn.
#include <gort/runtime.h>

#include <iostream>
#include <vector>

int main() {
  std::vector<int> order;
  // With one P and no preemption, only yield() changes who runs, so `order` needs no lock.
  gort::run({.procs = 1, .preempt = gort::Preempt::kOff, .handoff = false}, [&] {
    gort::WaitGroup group;
    for (const int number : {1, 2}) {
      group.go([&order, number] {
        for (int turn = 0; turn < 4; ++turn) {
          order.push_back(number);
          gort::yield();
        }
      });
    }
    group.wait();
  });
  for (const int number : order) std::cout << number << '\n';
}
