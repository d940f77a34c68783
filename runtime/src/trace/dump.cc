// The world stops only while return addresses are copied, into memory that was allocated before.
// Names are found afterwards, when a held G that owns the allocator can run again.
#include "trace/dump.h"

#include <bit>
#include <iomanip>
#include <map>
#include <sstream>
#include <vector>

#include "os/symbols.h"
#include "sched/world.h"

namespace gort::detail {
namespace {

constexpr std::size_t kMaxFrames = 32;
constexpr std::size_t kMaxIdsShown = 20;

// A goroutine that cannot be preempted is shown without its stack.
constexpr Nanos kPatience = 200 * kMilli;

struct Traceback {
  std::string_view state;
  std::uint16_t label = 0;
  std::array<std::uintptr_t, kMaxFrames> pcs{};  // each inside a call; ends at the first 0
  auto operator<=>(const Traceback&) const = default;
};

struct Identity {
  std::uint64_t id = 0;
  Nanos age = 0;
};

// A plain thread may be waking the G, and blocked Gs go on running. The walk keeps inside the G's
// stack, which stays mapped, so the worst that can come of that is a wrong frame.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Traceback traceBack(const G& g) noexcept {
  Traceback traceback;
  traceback.label = std::bit_cast<std::uint16_t>(g.label.get());
  const GState state = g.state.load(std::memory_order_acquire);
  if (state == GState::kRunning) {
    const M& m = *g.m;
    traceback.state = m.syscallStart != 0                          ? "blocking"
                      : m.ownership.sample().mode() == Mode::kLost ? "blocked, unannounced"
                                                                   : "running";
    if (m.syscallStart == 0) return traceback;
  } else {
    traceback.state = state != GState::kRunnable ? nameOf(g.reason)
                      : g.binding.isHeld()       ? "held"
                                                 : "runnable";
  }

  std::size_t depth = 0;
  auto frame = reinterpret_cast<std::uintptr_t>(g.stack.frame);
  if (g.binding.isHeld() && g.m->g0.interrupted.pc != 0) {
    traceback.pcs[depth++] = g.m->g0.interrupted.pc;
    frame = g.m->g0.interrupted.fp;
  } else if (frame == 0) {
    traceback.pcs[depth++] =
        reinterpret_cast<std::uintptr_t>(g.origin.entry);  // it has not started
  }
  auto low = reinterpret_cast<std::uintptr_t>(g.stack.low);
  const auto high = reinterpret_cast<std::uintptr_t>(g.stack.high) - 2 * sizeof frame;
  while (depth < kMaxFrames && low <= frame && frame <= high && frame % sizeof frame == 0) {
    const auto* words = reinterpret_cast<const std::uintptr_t*>(frame);
    if (words[0] == 0) break;  // goroutineMain's
    traceback.pcs[depth++] = words[1] - 1;
    low = frame + 1;
    frame = words[0];
  }
  return traceback;
}

void describe(std::ostream& out, const Traceback& traceback, const std::vector<Identity>& ids) {
  out << (ids.size() == 1 ? "goroutine " : "goroutines ");
  for (std::size_t i = 0; i < std::min(ids.size(), kMaxIdsShown); ++i) {
    out << (i > 0 ? ", " : "") << ids[i].id;
  }
  if (ids.size() > kMaxIdsShown) out << " and " << ids.size() - kMaxIdsShown << " more";
  out << " [" << traceback.state << "]:";
  const auto [youngest, oldest] = std::ranges::minmax(ids, {}, &Identity::age);
  const auto seconds = [](const Identity& g) { return static_cast<double>(g.age) / kSecond; };
  out << std::fixed << std::setprecision(2) << " age " << seconds(youngest);
  if (oldest.age != youngest.age) out << " to " << seconds(oldest);
  out << " s";
  if (traceback.label != 0) out << ", " << std::bit_cast<Label>(traceback.label).name();
  out << '\n';
  for (const std::uintptr_t pc : traceback.pcs) {
    if (pc == 0) break;
    for (const Place& place : placesOf(pc)) {
      if (!place.function.empty()) {
        out << "  " << place.function << '\n';
      } else {
        out << "  " << reinterpret_cast<const void*>(pc) << '\n';
      }
      if (place.file != nullptr) out << "      " << place.file << ':' << place.line << '\n';
    }
  }
  out << '\n';
}

}  // namespace

std::string dump(Sched& sched) {
  std::vector<std::pair<Identity, Traceback>> all;
  std::size_t alive = 0;
  sched.stacks.forEach([&](const G& g) { alive += g.state.load() != GState::kDead; });
  all.reserve(alive + alive / 4 + 1024);
  {
    const StoppedWorld world(sched, nanotime() + kPatience);
    const Nanos now = coarseTime();
    sched.stacks.forEach([&](const G& g) {
      if (g.state.load() == GState::kDead || all.size() == all.capacity()) return;
      all.emplace_back(Identity{g.origin.id, std::max<Nanos>(now - g.origin.bornAt, 0)},
                       traceBack(g));
    });
  }

  std::ranges::sort(all, {}, [](const auto& each) { return each.first.id; });
  std::map<Traceback, std::vector<Identity>> alike;
  for (const auto& [g, traceback] : all) alike[traceback].push_back(g);
  std::ostringstream out;
  for (const auto& [g, traceback] : all) {
    if (const auto& ids = alike[traceback]; ids.front().id == g.id) describe(out, traceback, ids);
  }
  return std::move(out).str();
}

}  // namespace gort::detail
