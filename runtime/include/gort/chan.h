#pragma once

#include <gort/detail/channel.h>
#include <gort/result.h>

#include <iterator>
#include <optional>

namespace gort {

namespace detail {
struct ChanAccess;
}

/// Carries values from senders to receivers, in order. Goroutines and plain threads may use it.
/// As in Go it is a handle: copies are the same channel, which lives as long as one of them.
template <class T>
class Chan {
 public:
  /// Unbuffered: a send finishes only when a receiver takes the value.
  Chan() : Chan(std::size_t{0}) {}
  /// Holds up to `capacity` values. Throws: std::length_error if it is negative or absurd.
  explicit Chan(std::integral auto capacity)
      : channel_(
            detail::makeChannel(Parcel::kSize, static_cast<std::size_t>(capacity), Parcel::kDrop)) {
    // Not a constraint, so that a T can have a Chan<T> as a member.
    static_assert(std::move_constructible<T>, "a channel's values must be movable");
  }
  /// Go's nil channel, like one that has been moved from. It is never ready, so assigning nullptr
  /// switches off a case of a select.
  Chan(std::nullptr_t) noexcept {}
  explicit operator bool() const noexcept { return channel_ != nullptr; }
  /// Whether both are the same channel.
  bool operator==(const Chan&) const noexcept = default;

  /// Waits. Throws: std::logic_error if the channel is closed, before or meanwhile.
  void send(T value) const { (void)send(std::move(value), {}); }
  /// The same. Fails: as the deadline says, and then leaves an assignable `value` as it was.
  Result<> send(T&& value, const Deadline& by) const { return offer(value, &by); }
  Result<> send(const T& value, const Deadline& by) const { return send(T(value), by); }
  /// Fails with operation_would_block instead of waiting.
  Result<> trySend(T&& value) const { return offer(value, nullptr); }
  Result<> trySend(const T& value) const { return trySend(T(value)); }

  /// Empty once the channel is closed and drained. Waits.
  std::optional<T> recv() const {
    const Deadline never;
    Parcel parcel;
    if (detail::channelRecv(channel_.get(), parcel.item(), &never) != std::errc()) return {};
    return std::optional<T>(std::in_place, parcel.value());
  }
  /// Waits. Fails: as the deadline says, or with broken_pipe once closed and drained.
  Result<T> recv(const Deadline& by) const { return take(&by); }
  /// Fails with operation_would_block instead of waiting.
  Result<T> tryRecv() const { return take(nullptr); }

  /// Says that nothing more will be sent. Throws: std::logic_error if it is closed already, or nil.
  void close() const { detail::channelClose(channel_.get()); }

  /// The values in the buffer now, and the room for them.
  std::size_t size() const noexcept { return detail::channelSize(channel_.get()); }
  std::size_t capacity() const noexcept { return detail::channelCapacity(channel_.get()); }

  /// `for (auto& value : chan)` receives until it is closed and drained. Waits.
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    T& operator*() const noexcept { return *value_; }
    Iterator& operator++() {
      value_.reset();
      if (std::optional<T> next = chan_->recv()) value_.emplace(std::move(*next));
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const noexcept { return !value_; }

   private:
    friend Chan;
    explicit Iterator(const Chan& chan) : chan_(&chan), value_(chan.recv()) {}

    const Chan* chan_;
    mutable std::optional<T> value_;
  };
  Iterator begin() const { return Iterator(*this); }
  std::default_sentinel_t end() const noexcept { return {}; }

 private:
  friend detail::ChanAccess;
  struct Parcel : detail::Parcel<T> {
    using detail::Parcel<T>::Parcel;
  };

  Result<> offer(T& value, const Deadline* by) const {
    Parcel parcel(std::move(value));
    const std::errc error = detail::channelSend(channel_.get(), parcel.item(), by);
    if (error == std::errc()) return parcel.sent(), Result<>();
    if constexpr (std::is_move_assignable_v<T>) value = parcel.value();
    if (error == std::errc::broken_pipe) detail::throwSendOnClosed();
    return error;
  }

  Result<T> take(const Deadline* by) const {
    Parcel parcel;
    const std::errc error = detail::channelRecv(channel_.get(), parcel.item(), by);
    if (error != std::errc()) return Result<T>(detail::Failure{}, std::make_error_code(error));
    return Result<T>(std::in_place, parcel.value());
  }

  std::shared_ptr<detail::Channel> channel_;
};

namespace detail {
struct ChanAccess {
  template <class T>
  static Channel* of(const Chan<T>& chan) noexcept {
    return chan.channel_.get();
  }
};
}  // namespace detail

}  // namespace gort
