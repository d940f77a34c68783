#include "roster.h"

#include "spin_guard.h"

namespace gort::http::detail {

Roster::Entry::Entry(Roster& roster, net::Conn& conn) noexcept : roster_(roster), conn_(conn) {
  const SpinGuard guard(roster_.lock_);
  link(roster_.head_);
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

void Roster::drain() noexcept {
  draining_.store(true);  // first: whoever takes a wake-up must see it
  for (;;) {
    // The lock keeps the entry alive. One entry at a time, so that nobody spins for long.
    const SpinGuard guard(lock_);
    Entry* entry = head_;
    if (entry == nullptr) return;
    entry->unlink();
    entry->conn_.wakeReader();
  }
}

}  // namespace gort::http::detail
