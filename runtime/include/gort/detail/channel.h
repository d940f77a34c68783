// The machinery behind Chan and select. Not part of the API.
//
// The runtime moves only bytes, since it may run no user code under its locks. A value that cannot
// be moved so travels in a box, which its sender makes and its receiver unpacks.
#pragma once

#include <gort/deadline.h>
#include <gort/detail/wait_queue.h>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace gort::detail {

class Channel;

/// `drop` destroys an item that was never received. It may be null.
std::shared_ptr<Channel> makeChannel(std::size_t itemSize, std::size_t capacity,
                                     void (*drop)(void* item) noexcept);

/// Fail with broken_pipe if it is closed. A null `by` means not to wait.
std::errc channelSend(Channel* channel, void* item, const Deadline* by) noexcept;
std::errc channelRecv(Channel* channel, void* item, const Deadline* by) noexcept;
void channelClose(Channel* channel);
std::size_t channelSize(Channel* channel) noexcept;
std::size_t channelCapacity(const Channel* channel) noexcept;
[[noreturn]] void throwSendOnClosed();

struct SelectCase {
  Channel* channel = nullptr;  // null: never ready
  bool sends = false;
  WaitNode node;  // `slot` is the item; afterwards `granted` is false if the channel was closed
};

inline constexpr std::size_t kMaxSelectCases = 64;

/// Returns the case that went ahead, or `cases.size()` if none did in time.
std::size_t selectCase(std::span<SelectCase> cases, const Deadline* by) noexcept;

/// Room for one value on its way through a channel.
template <class T, bool = std::is_trivially_copyable_v<T> && sizeof(T) <= 256>
class Parcel {
 public:
  static constexpr std::size_t kSize = sizeof(T);
  static constexpr void (*kDrop)(void*) noexcept = nullptr;

  Parcel() noexcept {}  // NOLINT(modernize-use-equals-default): T may have no default
  explicit Parcel(T&& value) noexcept : value_(std::move(value)) {}
  void* item() noexcept { return std::addressof(value_); }
  void sent() noexcept {}
  T&& value() noexcept { return std::move(value_); }

 private:
  union {
    T value_;
  };
};

template <class T>
class Parcel<T, false> {
 public:
  static constexpr std::size_t kSize = sizeof(T*);
  static constexpr void (*kDrop)(void*) noexcept = [](void* item) noexcept {
    delete *static_cast<T**>(item);
  };

  Parcel() noexcept = default;
  explicit Parcel(T&& value) : box_(new T(std::move(value))) {}
  Parcel(Parcel&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  ~Parcel() { delete box_; }
  void* item() noexcept { return &box_; }
  void sent() noexcept { box_ = nullptr; }
  T&& value() noexcept { return std::move(*box_); }

 private:
  T* box_ = nullptr;
};

}  // namespace gort::detail
