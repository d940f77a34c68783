// The server's own threads, beside the scheduler's.
#pragma once

#include <pthread.h>

#include <csignal>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace gort::admin {

/// Without a name of its own, it would pass for the M that started it. A write of its that fails
/// raises no signal, whatever the program does about those.
/// Throws: std::system_error, which says what may be lacking.
template <class Body>
std::thread startPlainThread(const char* name, Body body) try {
  return std::thread([name, body = std::move(body)] {
    ::pthread_setname_np(::pthread_self(), name);
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    body();
  });
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), std::string("cannot start the thread ") + name +
                                            " (see ulimit -u, ulimit -v and pids.max)");
}

}  // namespace gort::admin
