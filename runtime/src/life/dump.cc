// The world stops only while return addresses are copied, into memory that was allocated before.
// Names are found afterwards, when a held G that owns the allocator can run again.
#include "life/dump.h"

#include <backtrace.h>
#include <cxxabi.h>

#include <bit>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>
#include <vector>

#include "life/world.h"

namespace gort::detail {
namespace {

constexpr std::size_t kMaxFrames = 32;
constexpr std::size_t kMaxIdsShown = 20;

// A goroutine that cannot be preempted is shown without its stack.
constexpr Nanos kPatience = 200 * kMilli;

struct Picture {
  std::string_view state;
  std::uint16_t label = 0;
  std::array<std::uintptr_t, kMaxFrames> pcs{};  // each inside a call; ends at the first 0
  auto operator<=>(const Picture&) const = default;
};

struct Sitter {
  std::uint64_t id = 0;
  Nanos age = 0;
};

// A plain thread may be waking the G, and blocked Gs go on running. The walk keeps inside the G's
// stack, which stays mapped, so the worst that can come of that is a wrong frame.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Picture photograph(const G& g) noexcept {
  Picture picture;
  picture.label = std::bit_cast<std::uint16_t>(g.label.get());
  const GState state = g.state.load(std::memory_order_acquire);
  if (state == GState::kRunning) {
    const M& m = *g.m;
    picture.state = m.syscallStart != 0                        ? "blocking"
                    : m.ownership.look().mode() == Mode::kLost ? "blocked, unannounced"
                                                               : "running";
    if (m.syscallStart == 0) return picture;
  } else {
    picture.state = state != GState::kRunnable ? nameOf(g.reason) : g.held ? "held" : "runnable";
  }

  std::size_t depth = 0;
  auto frame = reinterpret_cast<std::uintptr_t>(g.frame);
  if (g.held && g.m->interrupted.pc != 0) {
    picture.pcs[depth++] = g.m->interrupted.pc;
    frame = g.m->interrupted.fp;
  } else if (frame == 0) {
    picture.pcs[depth++] = reinterpret_cast<std::uintptr_t>(g.entry);  // it has not started
  }
  auto low = reinterpret_cast<std::uintptr_t>(g.stackLow);
  const auto high = reinterpret_cast<std::uintptr_t>(g.stackHigh) - 2 * sizeof frame;
  while (depth < kMaxFrames && low <= frame && frame <= high && frame % sizeof frame == 0) {
    const auto* words = reinterpret_cast<const std::uintptr_t*>(frame);
    if (words[0] == 0) break;  // goroutineMain's
    picture.pcs[depth++] = words[1] - 1;
    low = frame + 1;
    frame = words[0];
  }
  return picture;
}

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : symbol;
}

struct Place {
  const char* function = nullptr;
  const char* file = nullptr;
  int line = 0;
};

/// Innermost first: one for each function that was inlined at `pc`.
std::vector<Place> placesOf(std::uintptr_t pc) {
  const auto ignore = [](void*, const char*, int) {};
  // Its own thread safety would have each of two first callers read all the debug information.
  static constinit std::mutex oneAtATime;
  const std::lock_guard held(oneAtATime);
  static backtrace_state* const kState = backtrace_create_state(nullptr, 0, ignore, nullptr);
  std::vector<Place> places;
  places.reserve(kMaxFrames);  // the callbacks must not throw
  const auto onLine = [](void* into, std::uintptr_t, const char* file, int line, const char* name) {
    auto& list = *static_cast<std::vector<Place>*>(into);
    list.push_back({name, file, line});
    return list.size() == kMaxFrames ? 1 : 0;
  };
  const auto onSymbol = [](void* into, std::uintptr_t, const char* name, std::uintptr_t,
                           std::uintptr_t) {
    if (name != nullptr) static_cast<Place*>(into)->function = name;
  };
  if (kState != nullptr) backtrace_pcinfo(kState, pc, onLine, ignore, &places);
  if (places.empty()) places.emplace_back();
  if (kState != nullptr) backtrace_syminfo(kState, pc, onSymbol, ignore, &places.back());
  return places;
}

void describe(std::ostream& out, const Picture& picture, const std::vector<Sitter>& ids) {
  out << (ids.size() == 1 ? "goroutine " : "goroutines ");
  for (std::size_t i = 0; i < std::min(ids.size(), kMaxIdsShown); ++i) {
    out << (i > 0 ? ", " : "") << ids[i].id;
  }
  if (ids.size() > kMaxIdsShown) out << " and " << ids.size() - kMaxIdsShown << " more";
  out << " [" << picture.state << "]:";
  const auto [youngest, oldest] = std::ranges::minmax(ids, {}, &Sitter::age);
  const auto seconds = [](const Sitter& g) { return static_cast<double>(g.age) / kSecond; };
  out << std::fixed << std::setprecision(2) << " age " << seconds(youngest);
  if (oldest.age != youngest.age) out << " to " << seconds(oldest);
  out << " s";
  if (picture.label != 0) out << ", " << std::bit_cast<Label>(picture.label).name();
  out << '\n';
  for (const std::uintptr_t pc : picture.pcs) {
    if (pc == 0) break;
    for (const Place& place : placesOf(pc)) {
      if (place.function != nullptr) {
        out << "  " << demangle(place.function) << '\n';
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
  std::vector<std::pair<Sitter, Picture>> all;
  std::size_t alive = 0;
  sched.stacks.forEach([&](const G& g) { alive += g.state.load() != GState::kDead; });
  all.reserve(alive + alive / 4 + 1024);
  {
    const StoppedWorld world(sched, nanotime() + kPatience);
    const Nanos now = coarseTime();
    sched.stacks.forEach([&](const G& g) {
      if (g.state.load() == GState::kDead || all.size() == all.capacity()) return;
      all.emplace_back(Sitter{g.id, std::max<Nanos>(now - g.bornAt, 0)}, photograph(g));
    });
  }

  std::ranges::sort(all, {}, [](const auto& each) { return each.first.id; });
  std::map<Picture, std::vector<Sitter>> alike;
  for (const auto& [g, picture] : all) alike[picture].push_back(g);
  std::ostringstream out;
  for (const auto& [g, picture] : all) {
    if (const auto& ids = alike[picture]; ids.front().id == g.id) describe(out, picture, ids);
  }
  return std::move(out).str();
}

}  // namespace gort::detail
