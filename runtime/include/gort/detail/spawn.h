// The machinery behind go(). Not part of the API.
//
// The callable lives at the top of the new goroutine's stack, so starting one calls no allocator.
#pragma once

#include <gort/local.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace gort::detail {

struct G;

using Entry = void (*)(void* callable);

inline constexpr std::size_t kMaxInlineSize = 1024;
inline constexpr std::size_t kMaxInlineAlign = 64;

/// Stacks of one kind have one size, and one pool.
using StackKind = std::uint8_t;
inline constexpr StackKind kFullStack = 0;  ///< Of Options::stackSize.

/// For GoOptions::stackSize. Throws: std::invalid_argument.
StackKind stackKindFor(std::size_t size);

/// Starts a goroutine on a bytewise copy of the callable.
void spawnCopy(StackKind kind, Entry entry, const void* callable, std::size_t size);

/// Starts a goroutine on the callable that `construct` builds from `source`.
void spawnWith(StackKind kind, Entry entry, void (*construct)(void* at, void* source), void* source,
               std::size_t size);

/// Called after the callable has been destroyed, if it has an epilogue() that returns one.
struct Epilogue {
  void (*call)(void*) noexcept;
  void* argument;
};

template <class F>
void runAndDestroy(void* callable) {
  F& f = *std::launder(static_cast<F*>(callable));
  f();
  if constexpr (requires { Epilogue{f.epilogue()}; }) {
    const Epilogue epilogue = f.epilogue();
    f.~F();
    endLocals();
    epilogue.call(epilogue.argument);
  } else {
    f.~F();
  }
}

template <class F>  // NOLINTNEXTLINE(misc-redundant-expression): it mistakes alignof for sizeof
inline constexpr bool kNeedsBox = sizeof(F) > kMaxInlineSize || alignof(F) > kMaxInlineAlign;

/// A callable that stays on the heap, since it may be larger than the stack.
template <class F>
struct Boxed {
  explicit Boxed(const F& from) : f(std::make_unique<F>(from)) {}
  explicit Boxed(F&& from) : f(std::make_unique<F>(std::move(from))) {}
  void operator()() { (*f)(); }
  std::unique_ptr<F> f;
};

template <class Source>
void spawn(Source&& source, StackKind kind = kFullStack) {
  using F = std::decay_t<Source>;
  if constexpr (std::is_function_v<std::remove_reference_t<Source>>) {
    spawn(&source, kind);
  } else if constexpr (kNeedsBox<F>) {
    spawn(Boxed<F>(std::forward<Source>(source)), kind);
  } else if constexpr (std::is_trivially_copyable_v<F>) {
    spawnCopy(kind, &runAndDestroy<F>, std::addressof(source), sizeof(F));
  } else {
    auto* from = std::addressof(source);
    const auto construct = [](void* at, void* pointer) {
      new (at) F(std::forward<Source>(**static_cast<decltype(from)*>(pointer)));
    };
    spawnWith(kind, &runAndDestroy<F>, construct, &from, sizeof(F));
  }
}

}  // namespace gort::detail
