#pragma once

#include <csignal>

namespace gort::detail {

/// Handles a signal, on the alternate stack if the thread has one, for as long as it lives.
class SignalHandler {
 public:
  using Function = void (*)(int, siginfo_t*, void*);

  /// Keeps the action that it replaces in `previous`, where `function` can reach it.
  SignalHandler(int number, Function function, struct sigaction& previous) noexcept
      : number_(number), function_(function), previous_(previous) {
    struct sigaction action {};
    action.sa_sigaction = function;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    ::sigaction(number, nullptr, &previous);
    ::sigaction(number, &action, nullptr);
  }
  /// Leaves alone a handler that the program has set since.
  ~SignalHandler() {
    struct sigaction now {};
    ::sigaction(number_, nullptr, &now);
    if (now.sa_sigaction == function_) ::sigaction(number_, &previous_, nullptr);
  }
  SignalHandler(const SignalHandler&) = delete;
  SignalHandler& operator=(const SignalHandler&) = delete;

 private:
  int number_;
  Function function_;
  struct sigaction& previous_;
};

/// Calls the action's handler. False if it has none.
inline bool forwardSignal(const struct sigaction& action, int number, siginfo_t* info,
                          void* context) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return false;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
  return true;
}

}  // namespace gort::detail
