// A goroutine's beginning and end. Each P keeps a few dead Gs, with their stacks, for the next
// ones. Go counterpart: newproc, goexit0, gfget, gfput.
#include "sched/spawn.h"

#include <cstring>
#include <optional>

#include "sched/context.h"
#include "sched/idle.h"
#include "sched/queues.h"
#include "sched/section.h"
#include "sched/service.h"
#include "trace/observe.h"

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
  g.entry(g.callable);
  enterRuntime(g, MayMove::kYes);
  handBack(g, Handback::Why::kExit);
  fatal("a dead goroutine was resumed");
}

// In a Section. Null if there is no stack to be had.
G* takeG(Sched& sched, P* p, std::size_t callableSize, StackError& error) noexcept {
  GList single;
  GList& from = p != nullptr ? p->freeGs : single;
  if (from.empty()) error = sched.stacks.take(from, p != nullptr ? kFreeBatch : 1);
  G* g = from.popFront();
  if (g == nullptr) return nullptr;
  g->callable =
      g->stackHigh - (callableSize + kMaxInlineAlign - 1) / kMaxInlineAlign * kMaxInlineAlign;
  return g;
}

void putG(Sched& sched, P* p, G& g) noexcept {
  GList surplus;
  if (p == nullptr) {
    surplus.pushBack(g);
  } else {
    if (p->freeGs.size() >= 2 * kFreeBatch) {
      while (surplus.size() < kFreeBatch) surplus.pushBack(*p->freeGs.popFront());
    }
    p->freeGs.pushFront(g);
  }
  if (!surplus.empty()) sched.stacks.put(surplus);
}

void launch(Sched& sched, P* p, G& g, Entry entry) noexcept {
  g.entry = entry;
  g.run = sched.number;
  g.sections = 1;
  g.savedErrno = 0;
  g.preemptions = 0;
  g.job = {};
  g.siblings = 0;
  g.queuedIn = kOnItsWay;
  g.frame = nullptr;
  g.label = Label();
  g.lastDelay = 0;
  g.bornAt = coarseTime();
  makeContext(g, goroutineMain);
  g.become<GState::kDead, GState::kRunnable>();
  if (p == nullptr) {
    g.id = sched.nextGId.fetch_add(1) + 1;
    sched.outsideSpawns.fetch_add(1);
    observeWake(g, Cause::kSpawn, nullptr, nanotime());
    GList one;
    one.pushBack(g);
    return queueFromOutside(sched, one);
  }
  if (p->counters.spawns % kIdBatch == 0) p->nextGId = sched.nextGId.fetch_add(kIdBatch);
  g.id = ++p->nextGId;
  ++p->counters.spawns;
  G& parent = *currentG();
  inheritService(*parent.m, parent, g);
  observeReady(g, Cause::kSpawn, *p, parent);
  queueNext(sched, *p, g);
  wakeOtherP(sched);
  sched.alarm.attend();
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
  StackError error;
  withP([&](Sched& sched, P* p) {
    if (G* g = takeG(sched, p, size, error)) {
      std::memcpy(g->callable, callable, size);
      launch(sched, p, *g, entry);
    }
  });
  if (error) error.raise();
}

void spawnWith(Entry entry, void (*construct)(void* at, void* source), void* source,
               std::size_t size) {
  // The constructor is the user's code, so it runs between two Sections. A plain thread keeps the
  // scheduler from being freed meanwhile.
  std::optional<Visit> visit;
  if (currentG() == nullptr) visit.emplace();
  StackError error;
  G* g = nullptr;
  withP([&](Sched& sched, P* p) { g = takeG(sched, p, size, error); });
  if (g == nullptr) error.raise();
  try {
    construct(g->callable, source);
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
  g.boundM = nullptr;
  g.threadLocks = 0;
  destroyContext(g);
  ++m.p->counters.exits;
  putG(m.sched, m.p, g);
}

}  // namespace gort::detail
