#include <gort/internal/clock.h>
#include <gort/internal/timesheet.h>

#include <utility>

#include "core/g.h"

namespace gort::detail {

// The latest are spared, so that cut() and amend() are exact.
void Timesheet::mergeShortest() noexcept {
  constexpr std::size_t kSpared = 8;
  const auto lengthOf = [this](std::size_t i, std::size_t count) {
    return spans_[i + count].from - spans_[i].from;
  };
  std::size_t first = 0;
  for (std::size_t i = 1; i + 1 < kSpans - kSpared; ++i) {
    if (lengthOf(i, 2) < lengthOf(first, 2)) first = i;
  }
  if (!std::exchange(anyMerged_, true)) merged_ = {};
  for (const std::size_t i : {first, first + 1}) {
    if (!spans_[i].merged) merged_[spans_[i].phase] += lengthOf(i, 1);
  }
  if (lengthOf(first + 1, 1) > lengthOf(first, 1)) spans_[first].phase = spans_[first + 1].phase;
  spans_[first].merged = true;
  std::shift_left(spans_.begin() + first + 1, spans_.end(), 1);
  --count_;
}

Nanos Timesheet::cut(Nanos end) noexcept {
  while (count_ > 1 && last().from >= end && !spans_[count_ - 2].merged) --count_;
  return std::max(end, last().from);
}

PhaseTimes Timesheet::times(Nanos end) const noexcept {
  PhaseTimes times = anyMerged_ ? merged_ : PhaseTimes{};
  for (std::size_t i = count_; i-- > 0; end = spans_[i].from) {
    if (!spans_[i].merged) times[spans_[i].phase] += end - spans_[i].from;
  }
  return times;
}

// Each of the next two changes the list in one store, so a preemption may come anywhere.
void Timesheet::link() noexcept {
  G* g = currentG();
  if (g == nullptr) return;
  goroutine_ = g->origin.id;
  older_ = g->usage.sheets;
  signalFence();
  g->usage.sheets = this;
  signalFence();
}

void Timesheet::unlink() noexcept {
  G* g = currentG();
  if (g == nullptr) return;
  signalFence();
  Timesheet** place = &g->usage.sheets;
  while (*place != nullptr && *place != this) place = &(*place)->older_;
  if (*place == this) *place = older_;
  signalFence();
}

bool Timesheet::isCallers() const noexcept {
  const G* g = currentG();
  const Timesheet* sheet = g != nullptr ? g->usage.sheets : nullptr;
  while (sheet != nullptr && sheet != this) sheet = sheet->older_;
  return sheet == this;
}

void noteSend(Nanos now) noexcept {
  const G* g = currentG();
  if (g == nullptr || g->usage.sheets == nullptr) return;
  if (now == 0) now = nanotime();
  g->usage.forEachSheet([now](Timesheet& sheet) { sheet.noteSend(now); });
}

ParkedOn::ParkedOn(Phase phase) noexcept {
  if (G* g = currentG()) before_ = std::exchange(g->usage.parkedOn, phase);
}

ParkedOn::~ParkedOn() {
  if (G* g = currentG()) g->usage.parkedOn = before_;
}

WakeUp takeWakeUp() noexcept {
  G* g = currentG();
  if (g == nullptr) return {};
  WakeUp& last = g->usage.wakeUp;
  return {last.readyAt, std::exchange(last.polledAt, 0), last.ranAt};
}

}  // namespace gort::detail
