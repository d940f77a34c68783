#pragma once

#include <gort/sync.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <variant>

namespace gort {

/// A goroutine whose result or exception can be collected. Start one with async(). As with
/// std::jthread, destroying it asks the goroutine to stop and waits for it.
template <class T>
class [[nodiscard]] Task {
 public:
  /// Has no goroutine, like one that has been moved from or collected.
  Task() noexcept = default;
  Task(Task&&) noexcept = default;
  /// Waits, for the goroutine that it had.
  Task& operator=(Task other) noexcept { return state_.swap(other.state_), *this; }
  /// Waits. An exception that nobody collected is dropped.
  ~Task() {
    requestStop();
    (void)wait({});
  }

  /// Sets the stop token that the goroutine's function was given, if it takes one.
  void requestStop() noexcept {
    if (state_) state_->stop.request_stop();
  }

  /// Returns once get() would not wait. Waits. Fails: as the deadline says.
  Result<> wait(const Deadline& by = {}) { return state_ ? state_->running.wait(by) : Result<>(); }

  /// Returns the function's result, or throws its exception. Waits.
  /// Throws: std::logic_error if there is no goroutine.
  T get() {
    if (!state_) throw std::logic_error("gort: get() on a Task that has no goroutine");
    state_->running.wait();
    const std::unique_ptr<State> state = std::move(state_);
    if (state->failure) std::rethrow_exception(state->failure);
    if constexpr (!std::is_void_v<T>) return std::move(*state->result);
  }

 private:
  template <class F>
  friend auto async(F&& f);

  struct State {
    std::stop_source stop;
    WaitGroup running;
    std::optional<std::conditional_t<std::is_void_v<T>, std::monostate, T>> result;
    std::exception_ptr failure;
  };
  std::unique_ptr<State> state_;
};

/// Starts `f()`, or `f(std::stop_token)`, as a goroutine. Does not wait. Throws: as go().
template <class F>
auto async(F&& f) {
  auto call = [f = std::forward<F>(f)](const std::stop_source& stop) mutable {
    if constexpr (std::invocable<std::decay_t<F>&, std::stop_token>) {
      return f(stop.get_token());
    } else {
      return f();
    }
  };
  using T = decltype(call(std::declval<std::stop_source&>()));
  Task<T> task;
  task.state_ = std::make_unique<typename Task<T>::State>();
  task.state_->running.go([call = std::move(call), state = task.state_.get()]() mutable {
    try {
      if constexpr (std::is_void_v<T>) {
        call(state->stop);
      } else {
        state->result.emplace(call(state->stop));
      }
    } catch (...) {
      state->failure = std::current_exception();
    }
  });
  return task;
}

}  // namespace gort
