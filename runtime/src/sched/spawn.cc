// A goroutine's beginning and end. Each P keeps a few dead Gs, with their stacks, for the next
// ones. Go counterpart: newproc, goexit0, gfget, gfput.
#include <cstring>
#include <optional>

#include "sched/context.h"
#include "sched/queues.h"
#include "sched/schedule.h"
#include "sched/section.h"
#include "sched/service.h"

namespace gort::detail {
namespace {

constexpr std::size_t kFreeBatch = 32;
constexpr std::uint64_t kIdBatch = 64;

// noexcept ends the program on an uncaught exception.
[[noreturn]] void goroutineMain(arch::Transfer from) noexcept {
  G& g = *static_cast<G*>(from.data);
  arrive(g, from);
  arch::markOutermostFrame();
  leaveRuntime(g, MayMove::kYes);
  g.origin.entry(g.origin.callable);
  enterRuntime(g, MayMove::kYes);
  handBack(g, Handback::Why::kExit);
  fatal("a dead goroutine was resumed");
}

// In a Section. Null if there is no stack to be had.
G* takeG(Sched& sched, P* p, std::size_t callableSize, MemoryError& error) noexcept {
  GList single;
  GList& from = p != nullptr ? p->cache.dead : single;
  if (from.empty()) error = sched.stacks.take(from, p != nullptr ? kFreeBatch : 1);
  G* g = from.popFront();
  if (g == nullptr) return nullptr;
  g->origin.callable =
      g->stack.high - (callableSize + kMaxInlineAlign - 1) / kMaxInlineAlign * kMaxInlineAlign;
  return g;
}

void putG(Sched& sched, P* p, G& g) noexcept {
  GList surplus;
  if (p == nullptr) {
    surplus.pushBack(g);
  } else {
    if (p->cache.dead.size() >= 2 * kFreeBatch) {
      while (surplus.size() < kFreeBatch) surplus.pushBack(*p->cache.dead.popFront());
    }
    p->cache.dead.pushFront(g);
  }
  if (!surplus.empty()) sched.stacks.put(surplus);
}

void launch(Sched& sched, P* p, G& g, Entry entry) noexcept {
  g.origin.entry = entry;
  g.origin.bornAt = coarseTime();
  g.sections = 1;
  g.queuedIn = kOnItsWay;
  g.label = Label();
  g.carried.errorNumber = 0;
  g.usage.preemptions = 0;
  g.usage.lastDelay = 0;
  makeContext(g, goroutineMain);
  g.become<GState::kDead, GState::kRunnable>();
  if (p == nullptr) {
    g.account.reset();
    g.origin.id = sched.totals.ids.fetch_add(1) + 1;
    sched.totals.outsideSpawns.fetch_add(1);
    observeWake(g, Cause::kSpawn, nullptr, nanotime());
    GList one;
    one.pushBack(g);
    return queueFromOutside(sched, one);
  }
  if (p->counters.spawns % kIdBatch == 0) p->cache.lastId = sched.totals.ids.fetch_add(kIdBatch);
  g.origin.id = ++p->cache.lastId;
  ++p->counters.spawns;
  G& parent = *currentG();
  inheritService(*parent.m, parent, g);
  observeReady(g, Cause::kSpawn, *p, parent);
  queueNext(sched, *p, g);
  announceWork(sched);
}

// Calls `step` in a Section, with the caller's P, or with null from a plain thread.
template <class Step>
void withP(Step step) noexcept {
  const Section section(MayMove::kNo);
  if (const G* self = section.g()) return step(*self->sched, self->m->p.get());
  const Visit visit;
  GORT_CHECK(visit.sched() != nullptr, "a goroutine was started outside gort::run");
  step(*visit.sched(), nullptr);
}

}  // namespace

void spawnCopy(Entry entry, const void* callable, std::size_t size) {
  MemoryError error{};
  withP([&](Sched& sched, P* p) {
    if (G* g = takeG(sched, p, size, error)) {
      std::memcpy(g->origin.callable, callable, size);
      launch(sched, p, *g, entry);
    }
  });
  if (error != MemoryError::kNone) throwStackError(error);
}

void spawnWith(Entry entry, void (*construct)(void* at, void* source), void* source,
               std::size_t size) {
  // The constructor is the user's code, so it runs between two Sections. A plain thread keeps the
  // scheduler from being freed meanwhile.
  std::optional<Visit> visit;
  if (currentG() == nullptr) visit.emplace();
  MemoryError error{};
  G* g = nullptr;
  withP([&](Sched& sched, P* p) { g = takeG(sched, p, size, error); });
  if (g == nullptr) throwStackError(error);
  try {
    construct(g->origin.callable, source);
  } catch (...) {
    withP([g](Sched& sched, P* p) { putG(sched, p, *g); });
    throw;
  }
  withP([&](Sched& sched, P* p) { launch(sched, p, *g, entry); });
}

void retireG(M& m, G& g) noexcept {
  observe(Step::kExit, g, *m.p);
  g.become<GState::kRunning, GState::kDead>();
  m.g = nullptr;
  g.binding = {};
  destroyContext(g.stack);
  ++m.p->counters.exits;
  putG(m.sched, m.p, g);
}

}  // namespace gort::detail
