// A goroutine's beginning and end.
// Go counterpart: newproc, goexit0.
#include <bit>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "sched/context.h"
#include "sched/g_cache.h"
#include "sched/queues.h"
#include "sched/schedule.h"
#include "sched/section.h"
#include "sched/service.h"
#include "sched/thread_locks.h"

namespace gort::detail {
namespace {

constexpr std::uint64_t kIdBatch = 64;

// noexcept ends the program on an uncaught exception.
[[noreturn]] void goroutineMain(arch::Transfer from) noexcept {
  G& g = *static_cast<G*>(from.data);
  arrive(g, from);
  arch::markOutermostFrame();
  leaveRuntime(g, MayMove::kYes);
  g.origin.entry(g.origin.callable);
  if (g.locals != nullptr) endLocals();
  enterRuntime(g, MayMove::kYes);
  if (g.m->locks.any()) endWithThread(g);
  handBack(g, Handback::Why::kExit);
  fatal("a dead goroutine was resumed");
}

G* takeWithRoom(Sched& sched, P* p, StackKind kind, std::size_t callableSize,
                MemoryError& error) noexcept {
  G* g = takeG(sched, p, kind, error);
  if (g != nullptr) g->origin.callable = g->stack.high - roundUp(callableSize, kMaxInlineAlign);
  return g;
}

void launch(Sched& sched, P* p, G& g, Entry entry) noexcept {
  g.origin.entry = entry;
  g.origin.bornAt = coarseTime();
  g.sections = 1;
  g.queuedIn = kOnItsWay;
  g.label = Label();
  g.carried.errorNumber = 0;
  g.usage.preemptions = 0;
  g.usage.wakeUp.polledAt = 0;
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
  announceWork(sched, *p);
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

StackKind stackKindFor(std::size_t size) {
  if (size == 0) return kFullStack;
  if (size > kLargestStack) throw std::invalid_argument("gort: stackSize must be 1 GiB at most");
  return static_cast<StackKind>(kFirstChosenStack + std::bit_width((size - 1) / kSmallestStack));
}

void spawnCopy(StackKind kind, Entry entry, const void* callable, std::size_t size) {
  MemoryError error{};
  withP([&](Sched& sched, P* p) {
    if (G* g = takeWithRoom(sched, p, kind, size, error)) {
      std::memcpy(g->origin.callable, callable, size);
      launch(sched, p, *g, entry);
    }
  });
  if (error != MemoryError::kNone) throwStackError(error);
}

void spawnWith(StackKind kind, Entry entry, void (*construct)(void* at, void* source), void* source,
               std::size_t size) {
  // The constructor is the user's code, so it runs between two Sections. A plain thread keeps the
  // scheduler from being freed meanwhile.
  std::optional<Visit> visit;
  if (currentG() == nullptr) visit.emplace();
  MemoryError error{};
  G* g = nullptr;
  withP([&](Sched& sched, P* p) { g = takeWithRoom(sched, p, kind, size, error); });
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
