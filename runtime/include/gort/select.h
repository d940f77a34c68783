// Waiting for the first of several channel operations:
//
//   gort::select(gort::onRecv(jobs, [&](std::optional<Job> job) { ... }),  // empty: closed
//                gort::onSend(results, 42, [&] { ... }),
//                gort::onDeadline({100ms, stopToken}, [&] { ... }));       // or gort::otherwise
#pragma once

#include <gort/chan.h>

#include <array>

namespace gort {

namespace detail {

struct Ignore {
  void operator()(auto&&...) const noexcept {}
};

template <class T, class F>
struct RecvCase {
  Channel* channel;
  F then;
  Parcel<T> parcel;

  void prepare(SelectCase& entry, const Deadline*&) noexcept {
    entry.channel = channel;
    entry.node.slot = parcel.item();
  }
  void finish(const SelectCase& entry) {
    then(entry.node.granted ? std::optional<T>(std::in_place, parcel.value()) : std::nullopt);
  }
};

template <class T, class F>
struct SendCase {
  Channel* channel;
  F then;
  Parcel<T> parcel;

  void prepare(SelectCase& entry, const Deadline*&) noexcept {
    entry = {channel, true, {.slot = parcel.item()}};
  }
  void finish(const SelectCase& entry) {
    if (!entry.node.granted) throwSendOnClosed();
    parcel.sent();
    then();
  }
};

template <class F>
struct LastResort {
  std::optional<Deadline> deadline;  // none: do not wait
  F then;

  void prepare(SelectCase&, const Deadline*& by) noexcept { by = deadline ? &*deadline : nullptr; }
  void finish(const SelectCase&) { then(); }
};

template <class Case>
inline constexpr bool kIsLastResort = false;
template <class F>
inline constexpr bool kIsLastResort<LastResort<F>> = true;

}  // namespace detail

/// Receives, then calls `then` with a std::optional<T> that is empty if the channel is closed.
template <class T, std::invocable<std::optional<T>> F = detail::Ignore>
[[nodiscard]] auto onRecv(const Chan<T>& chan, F then = {}) {
  return detail::RecvCase<T, F>{detail::ChanAccess::of(chan), std::move(then), {}};
}

/// Sends, then calls `then`. If another case is chosen, `value` is destroyed.
template <class T, std::invocable F = detail::Ignore>
[[nodiscard]] auto onSend(const Chan<T>& chan, std::type_identity_t<T> value, F then = {}) {
  return detail::SendCase<T, F>{detail::ChanAccess::of(chan), std::move(then),
                                detail::Parcel<T>(std::move(value))};
}

/// Chosen if no other case is ready by the deadline, which may be a time, a stop token or both.
template <std::invocable F = detail::Ignore>
[[nodiscard]] auto onDeadline(Deadline by, F then = {}) {
  return detail::LastResort<F>{std::move(by), std::move(then)};
}

/// Chosen if no other case is ready at once. Go's `default`.
template <std::invocable F = detail::Ignore>
[[nodiscard]] auto otherwise(F then = {}) {
  return detail::LastResort<F>{std::nullopt, std::move(then)};
}

/// Carries out one of the cases and returns its place among them, from 0. Of those that are ready,
/// each is as likely as any other. Up to 64 cases; with none, it waits for ever.
/// Waits. Throws: std::logic_error if it chooses a send on a closed channel.
template <class... Cases>
std::size_t select(Cases... cases) {
  static_assert(sizeof...(Cases) <= detail::kMaxSelectCases, "select takes up to 64 cases");
  static_assert((detail::kIsLastResort<Cases> + ... + 0) <= 1,
                "select takes one onDeadline or otherwise at most");
  std::array<detail::SelectCase, sizeof...(Cases)> entries;
  const Deadline never;
  const Deadline* by = &never;
  std::size_t place = 0;
  (cases.prepare(entries[place++], by), ...);

  std::size_t chosen = detail::selectCase(entries, by);
  place = 0;
  ((chosen = detail::kIsLastResort<Cases> && chosen == entries.size() ? place : chosen, ++place),
   ...);
  place = 0;
  ((place++ == chosen ? cases.finish(entries[chosen]) : void()), ...);
  return chosen;
}

}  // namespace gort
