// select: with every channel locked, try the cases in a random order, or else wait in all of them.
// Locks are taken in order of address, so two selects cannot deadlock.
// Go counterpart: selectgo.
#include <algorithm>
#include <array>

#include "core/m.h"
#include "sync/channel.h"

namespace gort::detail {
namespace {

class AllLocks {
 public:
  explicit AllLocks(std::span<const SelectCase> cases) noexcept {
    for (const SelectCase& entry : cases) {
      if (entry.channel != nullptr) channels_[count_++] = entry.channel;
    }
    std::sort(channels_.begin(), channels_.begin() + count_, std::less<>());
    count_ = std::unique(channels_.begin(), channels_.begin() + count_) - channels_.begin();
  }
  void lock() noexcept {
    for (std::size_t i = 0; i < count_; ++i) spinLock(channels_[i]->lock);
  }
  void unlock() noexcept {
    for (std::size_t i = 0; i < count_; ++i) spinUnlock(channels_[i]->lock);
  }

 private:
  std::array<Channel*, kMaxSelectCases> channels_;
  std::size_t count_ = 0;
};

// Returns the case that went ahead, with its partner to wake, or cases.size().
std::size_t tryInRandomOrder(std::span<SelectCase> cases, std::uint32_t& random,
                             Waiter*& partner) noexcept {
  std::array<std::uint8_t, kMaxSelectCases> untried;
  for (std::size_t i = 0; i < cases.size(); ++i) untried[i] = static_cast<std::uint8_t>(i);
  for (std::size_t left = cases.size(); left > 0; --left) {
    const std::size_t place = std::exchange(untried[randomBelow(left, random)], untried[left - 1]);
    SelectCase& entry = cases[place];
    if (entry.channel == nullptr) continue;
    const Channel::Attempt attempt = entry.channel->attempt(entry.sends, entry.node.slot);
    if (attempt.error == std::errc::operation_would_block) continue;
    entry.node.granted = attempt.error == std::errc();
    partner = attempt.partner;
    return place;
  }
  return cases.size();
}

}  // namespace

std::size_t selectCase(std::span<SelectCase> cases, const Deadline* by) noexcept {
  const Deadline never;
  Waiter waiter(by != nullptr ? *by : never, /*contested=*/true);
  AllLocks locks(cases);
  const Section section(by != nullptr ? MayMove::kYes : MayMove::kNo);
  auto threadsRandom = static_cast<std::uint32_t>(section.g() != nullptr ? 0 : nanotime());
  std::uint32_t& random = section.g() != nullptr ? section.g()->m->random : threadsRandom;

  locks.lock();
  Waiter* partner = nullptr;
  std::size_t chosen = tryInRandomOrder(cases, random, partner);
  if (chosen < cases.size() || by == nullptr) {
    locks.unlock();
    if (partner != nullptr) partner->wake();
    return chosen;
  }
  for (SelectCase& entry : cases) {
    entry.node.waiter = &waiter;
    if (entry.channel != nullptr) entry.channel->waiters(entry.sends).pushBack(entry.node);
  }
  locks.unlock();

  (void)waiter.wait(WaitReason::kSelect, nullptr);

  for (SelectCase& entry : cases) {
    if (&entry.node == waiter.claimedThrough()) {
      chosen = &entry - cases.data();
    } else if (entry.channel != nullptr) {
      spinLock(entry.channel->lock);
      unlink(entry.channel->waiters(entry.sends), entry.node);
      spinUnlock(entry.channel->lock);
    }
  }
  return chosen;
}

}  // namespace gort::detail
