#include "roster.h"

#include "spin_guard.h"

namespace gort::http::detail {

Roster::Entry::Entry(Roster& roster, net::Conn& conn, bool closesItself) noexcept
    : roster_(roster), conn_(conn), closesItself_(closesItself) {
  const SpinGuard guard(roster_.lock_);
  next_ = roster_.head_;
  if (next_ != nullptr) next_->link_ = &next_;
  link_ = &roster_.head_;
  roster_.head_ = this;
}

Roster::Entry::~Entry() {
  const SpinGuard guard(roster_.lock_);
  unlink();
}

void Roster::Entry::unlink() noexcept {
  if (link_ == nullptr) return;
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
  link_ = nullptr;
}

void Roster::drain() noexcept {
  draining_.store(true);  // [idle-or-drain]
  for (;;) {
    // The lock keeps the entry alive. One entry at a time, so that nobody spins for long.
    const SpinGuard guard(lock_);
    Entry* entry = head_;
    if (entry == nullptr) return;
    entry->unlink();
    // Its goroutine has not had a P since a request came. Closing would reset that request.
    if (entry->conn_.hasInput()) continue;
    if (!entry->idle_.exchange(false)) continue;
    if (!entry->closesItself_ || !entry->conn_.shutdownRead()) entry->conn_.close();
  }
}

}  // namespace gort::http::detail
