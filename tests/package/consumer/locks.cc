// Linked in several ways, each of which must still see libc's locks. With an argument it overflows.
#include <gort/runtime.h>

#include <cstdio>
#include <mutex>

namespace {

// Wider than any guard, so only the flag that the package exports makes it fault there.
int overflow() {
  volatile char frame[3 << 20];
  frame[0] = 1;
  return frame[0] == 0 ? 0 : overflow() + frame[0];
}

}  // namespace

int main(int count, char**) {
  std::recursive_mutex mutex;
  int inside = 0, most = 0;
  gort::run([&] {
    gort::WaitGroup group;
    for (int i = 0; i < 4; ++i) {
      group.go([&] {
        const std::lock_guard held(mutex);
        most = std::max(most, ++inside);
        gort::sleep(std::chrono::milliseconds(1));
        if (count > 1) overflow();
        --inside;
      });
    }
    group.wait();
  });
  std::puts(most == 1 ? "one at a time" : "together");
}
