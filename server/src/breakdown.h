// Works out where a request's time went. Only for those that are slow, or that ask.
#pragma once

#include <gort/internal/slow_request.h>

#include "arrival.h"

namespace gort::http::detail {

/// `sheet` begins where `arrival` ends, and has nothing after `end`. Waits.
void breakDown(const Arrival& arrival, const gort::detail::Timesheet& sheet, Nanos end,
               Breakdown& into) noexcept;

/// Fills in SlowRequest::around. Only in a goroutine.
void findRunsAround(SlowRequest& request) noexcept;

}  // namespace gort::http::detail
