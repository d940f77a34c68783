#include "os/signal.h"

#include <pthread.h>

namespace gort::detail {

SignalHandler::SignalHandler(int number, Function function, struct sigaction& previous) noexcept
    : number_(number), function_(function), previous_(previous) {
  struct sigaction action {};
  action.sa_sigaction = function;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  ::sigaction(number, nullptr, &previous);
  ::sigaction(number, &action, nullptr);
}

SignalHandler::~SignalHandler() {
  struct sigaction now {};
  ::sigaction(number_, nullptr, &now);
  if (now.sa_sigaction == function_) ::sigaction(number_, &previous_, nullptr);
}

UnblockedSignal::UnblockedSignal(int number) noexcept {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  ::pthread_sigmask(SIG_UNBLOCK, &only, &before_);
}

UnblockedSignal::~UnblockedSignal() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

bool forwardSignal(const struct sigaction& action, int number, siginfo_t* info, void* context) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return false;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
  return true;
}

bool hasDefaultAction(int number) noexcept {
  struct sigaction now {};
  ::sigaction(number, nullptr, &now);
  return now.sa_handler == SIG_DFL;
}

void restoreDefaultAction(int number) noexcept { ::signal(number, SIG_DFL); }

void raiseUnhandled(int number) noexcept {
  restoreDefaultAction(number);
  ::raise(number);
}

}  // namespace gort::detail
