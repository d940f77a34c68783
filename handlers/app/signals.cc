#include "signals.h"

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <ctime>

namespace gort::app {
namespace {

sigset_t stopSignals() noexcept {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

void prepareSignals() noexcept {
  sigset_t signals = stopSignals();
  sigaddset(&signals, SIGPIPE);  // rather than ignored: sendFile then need not unblock it each time
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::optional<std::string_view> awaitStopSignal(Clock::time_point until) noexcept {
  const sigset_t signals = stopSignals();
  for (;;) {
    const auto left = std::max(until - Clock::now(), Clock::duration::zero());
    const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
    const timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (left - seconds).count()};
    const int signal =
        ::sigtimedwait(&signals, nullptr, until == Clock::time_point::max() ? nullptr : &timeout);
    if (signal > 0) return signal == SIGINT ? "SIGINT" : "SIGTERM";
    if (errno != EINTR) return std::nullopt;
  }
}

std::optional<std::string_view> awaitInterrupt(Clock::time_point until) noexcept {
  for (;;) {
    const auto name = awaitStopSignal(until);
    if (name != "SIGTERM") return name;
  }
}

}  // namespace gort::app
