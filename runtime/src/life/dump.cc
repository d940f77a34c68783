// The world stops only while return addresses are copied, into memory that was allocated before.
// Names are found afterwards, when a held G that owns the allocator can run again.
#include "life/dump.h"

#include <backtrace.h>
#include <cxxabi.h>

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
  std::array<std::uintptr_t, kMaxFrames> pcs{};  // each inside a call; ends at the first 0
  auto operator<=>(const Picture&) const = default;
};

std::string_view nameOf(WaitReason reason) noexcept {
  switch (reason) {
    using enum WaitReason;
    case kSleep:
      return "sleep";
    case kSocketRead:
      return "socket read";
    case kSocketWrite:
      return "socket write";
    case kMutex:
      return "Mutex";
    case kRwMutex:
      return "RwMutex";
    case kCond:
      return "Cond";
    case kSemaphore:
      return "Semaphore";
    case kWaitGroup:
      return "WaitGroup";
    case kChanSend:
      return "chan send";
    case kChanRecv:
      return "chan receive";
    case kSelect:
      return "select";
  }
  return "waiting";
}

// A plain thread may be waking the G, and blocked Gs go on running. The walk keeps inside the G's
// stack, which stays mapped, so the worst that can come of that is a wrong frame.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Picture photograph(const G& g) noexcept {
  Picture picture;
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

void describe(std::ostream& out, const Picture& picture, const std::vector<std::uint64_t>& ids) {
  out << (ids.size() == 1 ? "goroutine " : "goroutines ");
  for (std::size_t i = 0; i < std::min(ids.size(), kMaxIdsShown); ++i) {
    out << (i > 0 ? ", " : "") << ids[i];
  }
  if (ids.size() > kMaxIdsShown) out << " and " << ids.size() - kMaxIdsShown << " more";
  out << " [" << picture.state << "]:\n";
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
  std::vector<std::pair<std::uint64_t, Picture>> all;
  std::size_t alive = 0;
  sched.stacks.forEach([&](const G& g) { alive += g.state.load() != GState::kDead; });
  all.reserve(alive + alive / 4 + 1024);
  {
    const StoppedWorld world(sched, nanotime() + kPatience);
    sched.stacks.forEach([&](const G& g) {
      if (g.state.load() == GState::kDead || all.size() == all.capacity()) return;
      all.emplace_back(g.id, photograph(g));
    });
  }

  std::ranges::sort(all, {}, [](const auto& each) { return each.first; });
  std::map<Picture, std::vector<std::uint64_t>> alike;
  for (const auto& [id, picture] : all) alike[picture].push_back(id);
  std::ostringstream out;
  for (const auto& [id, picture] : all) {
    if (const auto& ids = alike[picture]; ids.front() == id) describe(out, picture, ids);
  }
  return std::move(out).str();
}

}  // namespace gort::detail
