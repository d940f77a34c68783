#include "roster.h"

#include <algorithm>

#include "spin_guard.h"

namespace gort::http::detail {

RequestNote::RequestNote(std::string_view method, std::string_view target) noexcept {
  constexpr std::size_t kLongestMethod = 16;
  constexpr std::string_view kMore = "...";
  methodSize_ = static_cast<std::uint8_t>(method.copy(text_, kLongestMethod));
  targetSize_ =
      static_cast<std::uint8_t>(target.copy(text_ + methodSize_, sizeof text_ - methodSize_));
  if (targetSize_ < target.size()) std::ranges::copy(kMore, std::end(text_) - kMore.size());
}

Roster::Entry::Entry(Roster& roster, net::Conn& conn) noexcept : roster_(roster), conn_(conn) {
  const SpinGuard guard(roster_.lock_);
  roster_.expect(-1);
  roster_.cutting_ ? conn_.close() : link(roster_.head_);
}

Roster::Entry::~Entry() {
  const SpinGuard guard(roster_.lock_);
  unlink();
}

void Roster::Entry::link(Entry*& head) noexcept {
  next_ = head;
  if (next_ != nullptr) next_->link_ = &next_;
  link_ = &head;
  head = this;
}

void Roster::Entry::unlink() noexcept {
  if (link_ == nullptr) return;
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
  link_ = nullptr;
}

void Roster::Entry::note(std::string_view method, std::string_view target) noexcept {
  const SpinGuard guard(noteLock_);
  note_ = {method, target};
}

bool Roster::Entry::replying() const noexcept {
  return busy_.load(std::memory_order_acquire) || conn_.unacknowledged() > 1;  // 1 may be a FIN
}

// In the order in which a request moves, so that it cannot slip between the checks.
bool Roster::Entry::unfinished() const noexcept { return conn_.hasInput() || replying(); }

Cut Roster::Entry::describe() noexcept {
  const bool noteIsCurrent = replying();
  const SpinGuard guard(noteLock_);
  return {conn_.peerAddress(), noteIsCurrent ? note_ : RequestNote(), !claimCutLine()};
}

std::optional<Cut> Roster::Entry::giveUp() noexcept {
  const SpinGuard guard(roster_.lock_);
  if (link_ == nullptr) return std::nullopt;
  unlink();
  return describe();
}

void Roster::drain() noexcept {
  draining_.store(true);  // first: whoever takes a wake-up must see it
  for (;;) {
    // The lock keeps the entry alive. One entry at a time, so that nobody spins for long.
    const SpinGuard guard(lock_);
    Entry* entry = head_;
    if (entry == nullptr) return;
    entry->unlink();
    entry->link(woken_);
    entry->conn_.wakeReader();
  }
}

std::optional<Cut> Roster::cutNext() noexcept {
  for (;;) {
    const SpinGuard guard(lock_);
    if (!cutting_) neverEntered_ = expected_.load(std::memory_order_relaxed);
    cutting_ = true;
    Entry* entry = woken_ != nullptr ? woken_ : head_;
    if (entry == nullptr) return neverEntered_-- > 0 ? std::optional(Cut()) : std::nullopt;
    entry->unlink();
    const auto cut = entry->unfinished() ? std::optional(entry->describe()) : std::nullopt;
    entry->conn_.close();
    if (cut) return cut;
  }
}

}  // namespace gort::http::detail
