#include "plain_library.h"

#include <pthread.h>

namespace gort::test {

void underLibrarysLock(const std::function<void()>& body) {
  static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  ::pthread_mutex_lock(&lock);
  body();
  ::pthread_mutex_unlock(&lock);
}

int recurseInLargeFrames() {
  volatile char frame[320 << 10];
  frame[0] = 1;
  return frame[0] == 0 ? 0 : recurseInLargeFrames() + frame[0];
}

}  // namespace gort::test
