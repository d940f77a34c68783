// Every way in which a goroutine starts a process or a thread, which inherits the scheduling class
// of the M. See sched/kernel_hints.h.
#include <pthread.h>
#include <spawn.h>

#include <cstdio>
#include <cstdlib>

#include "core/m.h"
#include "libc/next.h"

namespace gort::detail {
namespace {

// The G is not preempted meanwhile, since that could change the class back.
G* becomePlainThread() noexcept {
  G* g = currentG();
  setCurrentG(nullptr);
  signalFence();
  if (M* m = currentM()) m->thread.setBatch(false);
  return g;
}

template <class Start>
auto asPlainThread(Start start) {
  struct Restore {
    G* g;
    ~Restore() { setCurrentG(g); }
  };
  const Restore restore{becomePlainThread()};
  return start();
}

constinit thread_local G* forking = nullptr;

}  // namespace

void watchForks() noexcept {
  // The child has no scheduler, and its copy of one may have been locked.
  [[maybe_unused]] static const int kOnce =
      ::pthread_atfork([] { forking = becomePlainThread(); }, [] { setCurrentG(forking); },
                       [] { thisThreadsM = nullptr; });
}

}  // namespace gort::detail

using gort::detail::asPlainThread;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names

GORT_IN_FRONT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                 void* (*body)(void*), void* argument) noexcept {
  return asPlainThread(
      [=] { return GORT_NEXT(pthread_create)(thread, attributes, body, argument); });
}
GORT_IN_FRONT int posix_spawn(pid_t* pid, const char* path,
                              const posix_spawn_file_actions_t* actions,
                              const posix_spawnattr_t* attributes, char* const arguments[],
                              char* const environment[]) {
  return asPlainThread([=] {
    return GORT_NEXT(posix_spawn)(pid, path, actions, attributes, arguments, environment);
  });
}
GORT_IN_FRONT int posix_spawnp(pid_t* pid, const char* file,
                               const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, char* const arguments[],
                               char* const environment[]) {
  return asPlainThread([=] {
    return GORT_NEXT(posix_spawnp)(pid, file, actions, attributes, arguments, environment);
  });
}
GORT_IN_FRONT int system(const char* command) {
  return asPlainThread([=] { return GORT_NEXT(system)(command); });
}
GORT_IN_FRONT FILE* popen(const char* command, const char* mode) {
  return asPlainThread([=] { return GORT_NEXT(popen)(command, mode); });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
