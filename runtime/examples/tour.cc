// A tour of the API. It prints nothing.
// clang-format off
#include <gort/runtime.h>   // everything that the runtime offers
#include <unistd.h>

#include <mutex>

int main() {
  using namespace std::chrono_literals;
  gort::run({.procs = 1}, [] {                     // Options; a field left out has its default
    gort::Chan<int> results(8);                    // no argument: unbuffered
    gort::Mutex lock;                              // works with std::lock_guard
    gort::WaitGroup group;
    group.go([&] { results.send(gort::pure([] { return 6 * 7; })); });
    group.go([&] { std::lock_guard held(lock); gort::sleep(1ms); gort::yield(); });
    group.go([] { gort::blocking([] { return ::usleep(1000); }); });
    gort::go([] {});                               // nobody waits for this one
    std::optional<int> answer = results.recv();    // empty once closed and drained
    group.wait();
    results.close();
    gort::setProcs(2);
  });
}
