#pragma once

#include <csignal>

namespace gort::detail {

/// Handles a signal, on the alternate stack if the thread has one, for as long as it lives.
class SignalHandler {
 public:
  using Function = void (*)(int, siginfo_t*, void*);

  /// Keeps the action that it replaces in `previous`, where `function` can reach it.
  SignalHandler(int number, Function function, struct sigaction& previous) noexcept;
  /// Leaves alone a handler that the program has set since.
  ~SignalHandler();
  SignalHandler(const SignalHandler&) = delete;
  SignalHandler& operator=(const SignalHandler&) = delete;

 private:
  int number_;
  Function function_;
  struct sigaction& previous_;
};

/// Lets the calling thread take a signal, for as long as it lives.
class UnblockedSignal {
 public:
  explicit UnblockedSignal(int number) noexcept;
  ~UnblockedSignal();
  UnblockedSignal(const UnblockedSignal&) = delete;
  UnblockedSignal& operator=(const UnblockedSignal&) = delete;

 private:
  sigset_t before_{};
};

/// Calls the action's handler. False if it has none.
bool forwardSignal(const struct sigaction& action, int number, siginfo_t* info, void* context);

bool hasDefaultAction(int number) noexcept;
void restoreDefaultAction(int number) noexcept;
/// From a handler: the signal has its default effect once that returns.
void raiseUnhandled(int number) noexcept;

}  // namespace gort::detail
