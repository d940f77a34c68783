#include "sync/channel.h"

#include <stdexcept>

namespace gort::detail {
namespace {

template <bool kSends>
std::errc transfer(Channel* channel, void* item, const Deadline* by) noexcept {
  if (channel == nullptr) {
    selectCase({}, by);
    return by != nullptr ? static_cast<std::errc>(by->error().value())
                         : std::errc::operation_would_block;
  }
  const Deadline never;
  Waiter waiter(by != nullptr ? *by : never);
  const Section section(by != nullptr ? MayMove::kYes : MayMove::kNo);
  spinLock(channel->lock);
  const Channel::Attempt attempt = channel->attempt(kSends, item);
  if (attempt.error != std::errc::operation_would_block || by == nullptr) {
    spinUnlock(channel->lock);
    if (attempt.partner != nullptr) attempt.partner->wake();
    return attempt.error;
  }

  WaitNode node{.waiter = &waiter, .slot = item};
  channel->waiters(kSends).pushBack(node);
  const std::errc error =
      waiter.wait(kSends ? WaitReason::kChanSend : WaitReason::kChanRecv, &channel->lock);
  if (error == std::errc()) return node.granted ? error : std::errc::broken_pipe;
  spinLock(channel->lock);
  unlink(channel->waiters(kSends), node);
  spinUnlock(channel->lock);
  return error;
}

}  // namespace

Channel::Channel(std::size_t itemSize, std::size_t items, void (*drop)(void*) noexcept)
    : capacity(items), itemSize_(itemSize), drop_(drop) {
  if (items > (std::size_t{1} << 46) / itemSize) {
    throw std::length_error("gort: a channel's capacity is negative or too large");
  }
  if (items > 0) ring_ = std::make_unique_for_overwrite<std::byte[]>(items * itemSize);
}

Channel::~Channel() {
  for (std::size_t i = 0; drop_ != nullptr && i < size; ++i) drop_(at(i));
}

std::shared_ptr<Channel> makeChannel(std::size_t itemSize, std::size_t capacity,
                                     void (*drop)(void*) noexcept) {
  return std::make_shared<Channel>(itemSize, capacity, drop);
}

std::errc channelSend(Channel* channel, void* item, const Deadline* by) noexcept {
  return transfer<true>(channel, item, by);
}

std::errc channelRecv(Channel* channel, void* item, const Deadline* by) noexcept {
  return transfer<false>(channel, item, by);
}

void channelClose(Channel* channel) {
  if (channel == nullptr) throw std::logic_error("gort: close of a nil channel");
  bool again = false;
  {
    const Section section(MayMove::kNo);
    spinLock(channel->lock);
    again = std::exchange(channel->closed, true);
    const WaitList receivers = claimAll(channel->receivers);
    const WaitList senders = claimAll(channel->senders);
    spinUnlock(channel->lock);
    wakeClaimed(receivers);
    wakeClaimed(senders);
  }
  if (again) throw std::logic_error("gort: close of a closed channel");
}

std::size_t channelSize(Channel* channel) noexcept {
  if (channel == nullptr) return 0;
  const Section section(MayMove::kNo);
  spinLock(channel->lock);
  const std::size_t size = channel->size;
  spinUnlock(channel->lock);
  return size;
}

std::size_t channelCapacity(const Channel* channel) noexcept {
  return channel != nullptr ? channel->capacity : 0;
}

void throwSendOnClosed() { throw std::logic_error("gort: send on a closed channel"); }

}  // namespace gort::detail
