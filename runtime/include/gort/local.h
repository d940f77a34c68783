#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

namespace gort {
namespace detail {

struct LocalValue {
  virtual ~LocalValue() = default;
  std::uint64_t key = 0;
  LocalValue* older = nullptr;
};

/// The caller's newest value: its goroutine's, or else its thread's.
LocalValue*& locals() noexcept;
/// Gives `key` a number that no other has had, unless it has one. Returns it.
std::uint64_t assignKey(std::atomic<std::uint64_t>& key) noexcept;
/// Destroys the caller's values, newest first.
void endLocals() noexcept;

}  // namespace detail

/// Like thread_local, but one for each goroutine, so it may be used across a wait.
///
/// A value is made at its first use, and destroyed when its goroutine ends, before a WaitGroup or a
/// Task reports that. In an HTTP handler it ends with the request. A plain thread has its own, and
/// blocking() sees its goroutine's.
template <class T>
class Local {
 public:
  /// Each value starts as T().
  constexpr Local() noexcept = default;
  /// Each value starts as a copy.
  constexpr explicit Local(T initial) requires std::copy_constructible<T>
      : initial_(std::move(initial)), make_(&copyInitial) {}
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;

  /// Does not wait. Throws: what T's constructor does, or std::bad_alloc.
  T& get() const {
    std::uint64_t key = key_.load(std::memory_order_relaxed);
    if (key == 0) key = detail::assignKey(key_);
    for (detail::LocalValue* each = detail::locals(); each != nullptr; each = each->older) {
      if (each->key == key) return static_cast<Value*>(each)->value;
    }
    Value* made = make_(*this);  // it may use other Locals
    made->key = key;
    made->older = std::exchange(detail::locals(), made);
    return made->value;
  }
  T& operator*() const { return get(); }
  T* operator->() const { return std::addressof(get()); }

 private:
  struct Value : detail::LocalValue {
    Value() : value() {}
    explicit Value(const T& initial) : value(initial) {}
    T value;
  };
  static Value* copyInitial(const Local& local) { return new Value(*local.initial_); }
  static Value* makeDefault(const Local&) { return new Value(); }

  std::optional<T> initial_;
  Value* (*make_)(const Local&) = &makeDefault;
  mutable std::atomic<std::uint64_t> key_{0};
};

}  // namespace gort
