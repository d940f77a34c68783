// Stepping aside when sysmon asks. There are two ways:
//
//   switch  The G leaves its thread, as if it had yielded. Only where its code has no thread state.
//   hold    The G keeps its thread, which sleeps, and the P goes to another M. Safe anywhere.
//
// The request is a flag, which the G meets at the end of a runtime call, in a checked prologue, or
// in the handler of a signal.
#pragma once

#include "sched/m.h"

namespace gort::detail {

/// Outside any Section. Steps aside if the request still holds.
[[gnu::cold]] void servePreempt(G& g, MayMove mayMove) noexcept;

}  // namespace gort::detail
