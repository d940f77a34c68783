// The functions of libc that gort defines, and calls on to. A program's own definition comes before
// libc's for every shared library too, which the linker's --wrap would miss.
#pragma once

// Each with the second name that it has in glibc's static library.
#define GORT_LIBC_FUNCTIONS(X)                                 \
  X(pthread_mutex_lock, ___pthread_mutex_lock)                 \
  X(pthread_mutex_trylock, ___pthread_mutex_trylock)           \
  X(pthread_mutex_timedlock, ___pthread_mutex_timedlock)       \
  X(pthread_mutex_clocklock, ___pthread_mutex_clocklock)       \
  X(pthread_mutex_unlock, ___pthread_mutex_unlock)             \
  X(pthread_rwlock_rdlock, ___pthread_rwlock_rdlock)           \
  X(pthread_rwlock_tryrdlock, ___pthread_rwlock_tryrdlock)     \
  X(pthread_rwlock_timedrdlock, ___pthread_rwlock_timedrdlock) \
  X(pthread_rwlock_clockrdlock, ___pthread_rwlock_clockrdlock) \
  X(pthread_rwlock_wrlock, ___pthread_rwlock_wrlock)           \
  X(pthread_rwlock_trywrlock, ___pthread_rwlock_trywrlock)     \
  X(pthread_rwlock_timedwrlock, ___pthread_rwlock_timedwrlock) \
  X(pthread_rwlock_clockwrlock, ___pthread_rwlock_clockwrlock) \
  X(pthread_rwlock_unlock, ___pthread_rwlock_unlock)           \
  X(pthread_spin_lock, __pthread_spin_lock)                    \
  X(pthread_spin_trylock, __pthread_spin_trylock)              \
  X(pthread_spin_unlock, __pthread_spin_unlock)                \
  X(pthread_once, ___pthread_once)                             \
  X(mtx_lock, __mtx_lock)                                      \
  X(mtx_trylock, __mtx_trylock)                                \
  X(mtx_timedlock, __mtx_timedlock)                            \
  X(mtx_unlock, __mtx_unlock)                                  \
  X(call_once, __call_once)                                    \
  X(flockfile, __flockfile)                                    \
  X(ftrylockfile, __ftrylockfile)                              \
  X(funlockfile, __funlockfile)                                \
  X(pthread_create, __pthread_create)                          \
  X(posix_spawn, __posix_spawn)                                \
  X(posix_spawnp, __posix_spawnp)                              \
  X(system, __libc_system)                                     \
  X(popen, _IO_new_popen)
