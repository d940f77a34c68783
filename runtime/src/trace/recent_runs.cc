#include <gort/go.h>
#include <gort/internal/recent_runs.h>

#include "core/sched.h"
#include "os/cpu_limit.h"

namespace gort::detail {

Nanos forEachRecentRun(Nanos from, Nanos to, const std::function<void(const Runs&)>& visit) {
  Nanos wholeSince = from;
  for (const auto& p : currentG()->sched->procs.all()) {
    const M* m = p->m;
    const G* g = m != nullptr ? m->g.get() : nullptr;
    if (const Nanos began = std::max(p->runs.end(), p->turn.start()); g != nullptr && began < to) {
      visit(
          {began, to, to - began, 0, g->origin.id, 1, static_cast<std::int16_t>(p->id), g->label});
    }
    wholeSince = std::max(wholeSince, p->runs.visit(p->id, from, to, visit));
  }
  return wholeSince;
}

bool quotaHasBittenSince(Nanos time) noexcept try {
  const Pacing& pacing = currentG()->sched->pacing;
  if (pacing.quota() == 0) return false;
  const std::uint64_t known = pacing.throttles();
  return blocking([] { return readCpuLimit().quota.throttles; }) != known ||
         pacing.bittenUntil() >= time;
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace gort::detail
