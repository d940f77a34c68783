#include "sync/loan.h"

#include <gort/internal/section.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "sched/queues.h"

namespace gort::detail {
namespace {

constexpr int kRunShift = 48;  // above any address of ours

// Owners that wait for owners, and so on.
constexpr int kLongestChain = 16;

// In Loans::lender while a loan is passed on through that G, which keeps it and its lock in place.
void* inUse() noexcept { return reinterpret_cast<void*>(alignof(Lender)); }

/// Calls `use` on the owner, unless that is a plain thread or belongs to an earlier run.
void withOwner(Owner owner, auto use) noexcept {
  if (owner == 0) return;
  std::optional<Visit> visit;
  const G* self = currentG();
  const Sched* sched = self != nullptr ? self->sched : visit.emplace().sched();
  if (sched == nullptr || sched->settings.run != owner >> kRunShift) return;
  use(*reinterpret_cast<G*>(owner & ((Owner{1} << kRunShift) - 1)));
}

void changeLoan(Owner owner, Level from, Level to) noexcept {
  if (from == to) return;
  withOwner(owner, [&](G& g) {
    g.loans.change(from, to);  // [lend-or-see]
    if (to < from) return requeueBorrower(*g.sched, g);
    // If it is running, sysmon may have planned on the loan.
    currentG() != nullptr ? g.sched->alarm.noteChange() : g.sched->alarm.noteOutsideWork();
  });
}

// Brings the loan into line with the waiters.
void settle(Loan& loan) noexcept {
  const auto best = std::ranges::find_if(loan.waiters, [](int count) { return count != 0; });
  const auto level = static_cast<std::uint8_t>(best - loan.waiters.begin());
  if (level == loan.level) return;
  for (const Owner owner : std::span(loan.owners, loan.ownerCount)) {
    changeLoan(owner, loan.level, level);
  }
  loan.level = level;
}

}  // namespace

Owner callingOwner() noexcept {
  const G* g = currentG();
  return g != nullptr ? reinterpret_cast<Owner>(g) | Owner{g->sched->settings.run} << kRunShift : 0;
}

void addOwner(Loan& loan, Owner owner) noexcept {
  loan.owners[loan.ownerCount++] = owner;
  changeLoan(owner, Loan::kNone, loan.level);
}

bool removeOwner(Loan& loan, Owner owner) noexcept {
  const std::span owners(loan.owners, loan.ownerCount);
  const auto found = std::find(owners.rbegin(), owners.rend(), owner);
  if (found == owners.rend()) return false;
  *found = owners.back();
  --loan.ownerCount;
  changeLoan(owner, loan.level, Loan::kNone);
  return true;
}

Lender::Lender(WaitQueue& queue, Loan& loan) noexcept : queue_(queue), loan_(loan), g_(currentG()) {
  if (g_ == nullptr) return;
  own_ = g_->account.job.level;
  g_->loans.lender.store(this);  // [lend-or-see]
}

Lender::~Lender() {
  if (g_ == nullptr) return;
  Backoff backoff;
  for (void* self = this; !g_->loans.lender.compare_exchange_strong(self, nullptr); self = this) {
    backoff.pause();
  }
}

// Returns true if the caller's level has improved.
bool Lender::recount() noexcept {
  const Level level = g_ != nullptr ? std::min(own_, g_->loans.best()) : 0;
  if (level >= counted_) return false;
  if (counted_ < Loan::kNone) --loan_.waiters[counted_];
  if (level < Loan::kNone) ++loan_.waiters[level];
  counted_ = level;
  settle(loan_);
  return true;
}

void Lender::withdraw() noexcept {
  if (counted_ < Loan::kNone) --loan_.waiters[counted_];
  counted_ = kLevels;
  settle(loan_);
}

// No thread holds two queues' locks, or waits for a G that is in use, so a cycle of owners ends.
void Lender::passOnAndUnlock(int depth) noexcept {
  for (std::size_t i = 0; i < loan_.ownerCount && depth < kLongestChain; ++i) {
    const Owner owner = loan_.owners[i];
    spinUnlock(queue_.lock);
    withOwner(owner, [depth](G& g) {
      for (Level passed = kLevels; g.loans.best() < passed;) {
        void* seen = g.loans.lender.load();  // [lend-or-see]
        if (seen == nullptr || seen == inUse()) return;
        if (!g.loans.lender.compare_exchange_strong(seen, inUse())) continue;
        auto* next = static_cast<Lender*>(seen);
        passed = g.loans.best();
        spinLock(next->queue_.lock);
        if (next->counted_ != kLevels && next->recount()) {
          next->passOnAndUnlock(depth + 1);
        } else {
          spinUnlock(next->queue_.lock);
        }
        g.loans.lender.store(next);
      }
    });
    spinLock(queue_.lock);
  }
  spinUnlock(queue_.lock);
}

bool Lender::lend() noexcept {
  recount();
  if (std::exchange(passedOn_, false) || loan_.level == Loan::kNone) return true;
  bool anyWaits = false;
  for (const Owner owner : std::span(loan_.owners, loan_.ownerCount)) {
    withOwner(owner,
              [&](const G& g) { anyWaits |= g.loans.lender.load() != nullptr; });  // [lend-or-see]
  }
  if (!anyWaits) return true;
  passedOn_ = true;
  passOnAndUnlock(0);
  return false;
}

}  // namespace gort::detail
