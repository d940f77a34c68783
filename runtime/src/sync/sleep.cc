#include <gort/go.h>

#include "sync/waiter.h"

bool gort::sleep(const Deadline& until) {
  using namespace detail;
  Waiter waiter(until, /*contested=*/true);
  const Section section(MayMove::kYes);
  return waiter.wait(WaitReason::kSleep, nullptr) != std::errc::operation_canceled;
}
