// Trace Event JSON: a track for each P with a slice for each run, and a track for each source of
// wake-ups that is no goroutine. An arrow leads from every wake-up to the run that follows it.
//
// Not chosen: a JSON library. A busy P makes several hundred thousand records a second, all of a
// few fixed shapes, and a program that only wants the runtime should need no more to build it.
#include <gort/go.h>
#include <gort/stats.h>
#include <gort/trace.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

namespace gort {
namespace {

constexpr std::chrono::milliseconds kTakeEvery{20};
constexpr std::size_t kTracePiece = std::size_t{64} << 10;

struct Quoted {
  std::string_view text;
};

/// Makes room once for each call, and copies literals with a size known at compile time.
class TextBuffer {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    const std::size_t most = size_ + (longest(parts) + ...);
    if (most > bytes_.size()) bytes_.resize(2 * most);
    char* end = bytes_.data() + size_;
    ((end = put(end, parts)), ...);
    size_ = end - bytes_.data();
  }

  std::size_t size() const noexcept { return size_; }
  /// Valid until the next add().
  std::string_view take() noexcept { return {bytes_.data(), std::exchange(size_, 0)}; }

 private:
  static constexpr std::size_t kLongestNumber = 24;

  template <std::size_t kSize>
  static char* put(char* out, const char (&literal)[kSize]) noexcept {
    return std::copy_n(literal, kSize - 1, out);
  }

  static std::size_t longest(std::string_view raw) noexcept { return raw.size(); }
  static char* put(char* out, std::string_view raw) noexcept {
    return out + raw.copy(out, raw.size());
  }

  static std::size_t longest(std::integral auto) noexcept { return kLongestNumber; }
  static char* put(char* out, std::integral auto number) noexcept {
    return std::to_chars(out, out + kLongestNumber, number).ptr;
  }

  // In microseconds.
  static std::size_t longest(std::chrono::nanoseconds) noexcept { return 2 * kLongestNumber; }
  static char* put(char* out, std::chrono::nanoseconds time) noexcept {
    char* point = put(out, time.count() / 1000);
    out = put(point, static_cast<unsigned>(1000 + time.count() % 1000));
    *point = '.';
    return out;
  }

  static std::size_t longest(Quoted quoted) noexcept { return 6 * quoted.text.size() + 2; }
  static char* put(char* out, Quoted quoted) noexcept {
    constexpr std::string_view kHex = "0123456789abcdef";
    *out++ = '"';
    for (const char c : quoted.text) {
      if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
        out = put(out, "\\u00");
        *out++ = kHex[c >> 4];
        *out++ = kHex[c & 15];
      } else {
        *out++ = c;
      }
    }
    *out++ = '"';
    return out;
  }

  std::string bytes_;
  std::size_t size_ = 0;
};

class TraceFormatter {
 public:
  using Kind = TraceEvent::Kind;
  using Cause = TraceEvent::Cause;

  /// `running` says what was on each P when the trace began.
  TraceFormatter(Clock::time_point start, const Snapshot& running) : start_(start) {
    out_.add(R"({"displayTimeUnit":"ns","traceEvents":[)", "\n",
             R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"gort"}})");
    for (const Cause cause :
         {Cause::kGoroutine, Cause::kNetpoll, Cause::kTimer, Cause::kUnblocked}) {
      nameTrack(sourceTrack(cause), sourceName(cause));
    }
    for (const Snapshot::Proc& p : running.procs) {
      std::optional<TraceEvent>& run = runOn(p.id);
      if (p.goroutine == 0) continue;
      run = {.time = start,
             .goroutine = p.goroutine,
             .other = static_cast<std::uint64_t>(p.level),
             .thread = p.thread,
             .label = p.label,
             .kind = Kind::kRun};
    }
  }

  void add(const TraceEvent& event) {
    switch (event.kind) {
      case Kind::kWake:
        return wake(event);
      case Kind::kRun:
        return beginRun(event);
      case Kind::kLabel:
        if (auto& run = runOn(event.proc)) run->label = event.label;
        return;
      case Kind::kLevel:
        if (const auto& run = runOn(event.proc); run && run->level() == event.level()) return;
        endRun(event, "next level");
        runOn(event.proc) = event;
        return;
      case Kind::kSteal:
        return mark(event, "steal", "from", event.other);
      case Kind::kBlock:
        return mark(event, "blocking", "goroutine", event.goroutine);
      case Kind::kUnblock:
        return mark(event, "unblocked", "goroutine", event.goroutine);
      case Kind::kPark:
        return endRun(event, event.reason());
      case Kind::kYield:
        return endRun(event, "yield");
      case Kind::kExit:
        wakes_.erase(event.goroutine);
        return endRun(event, "exit");
      case Kind::kSwitch:
        return interruptRun(event, "preempt: switch");
      case Kind::kHold:
        return interruptRun(event, "preempt: hold");
      case Kind::kHandoff:
        return interruptRun(event, "handoff");
    }
  }

  /// What came before a gap cannot be paired with what comes after it.
  void noteGap(Clock::time_point at, std::uint64_t lost) {
    wakes_.clear();
    for (auto& run : runs_) run.reset();
    begin("i", 0, at);
    out_.add(R"(,"s":"g","name":"events lost","args":{"count":)", lost, "}}");
  }

  void finish(Clock::time_point at, std::uint64_t lost) {
    for (std::size_t p = 0; p < runs_.size(); ++p) {
      if (const auto& run = runs_[p]) writeRun(static_cast<int>(p), *run, at, "still running");
    }
    out_.add("\n", R"(],"otherData":{"lostEvents":)", lost, "}}\n");
  }

  TextBuffer& text() noexcept { return out_; }

 private:
  static int procTrack(int proc) { return proc + 1; }
  static int sourceTrack(Cause cause) {
    return procTrack(kMaxProcs) + static_cast<int>(std::max(cause, Cause::kGoroutine));
  }
  static std::string_view sourceName(Cause cause) {
    return cause == Cause::kNetpoll     ? "netpoll"
           : cause == Cause::kTimer     ? "timers"
           : cause == Cause::kUnblocked ? "blocking calls"
                                        : "plain threads";
  }
  static int trackOfWake(const TraceEvent& wake) {
    return wake.other != 0 ? procTrack(wake.proc) : sourceTrack(wake.cause);
  }

  void nameTrack(int track, std::string_view name) {
    out_.add(",\n", R"({"ph":"M","pid":1,"tid":)", track,
             R"(,"name":"thread_name","args":{"name":)", Quoted{name}, "}}");
  }

  std::optional<TraceEvent>& runOn(int proc) {
    while (std::ssize(runs_) <= proc) {
      nameTrack(procTrack(static_cast<int>(runs_.size())), 'P' + std::to_string(runs_.size()));
      runs_.emplace_back();
    }
    return runs_[proc];
  }

  void begin(std::string_view phase, int track, Clock::time_point at) {
    out_.add(",\n{\"ph\":\"", phase, R"(","pid":1,"tid":)", track, R"(,"ts":)",
             std::max(at, start_) - start_);
  }

  void mark(const TraceEvent& event, std::string_view name, std::string_view key,
            std::uint64_t value) {
    begin("i", procTrack(event.proc), event.time);
    out_.add(R"(,"name":")", name, R"(","args":{")", key, "\":", value, "}}");
  }

  void wake(const TraceEvent& event) {
    wakes_[event.goroutine] = event;
    if (event.other != 0) return;
    // An arrow needs a slice to start from. The Gs of one poll share theirs.
    const std::pair source(trackOfWake(event), event.time);
    if (std::exchange(lastSource_, source) == source) return;
    begin("X", source.first, source.second);
    out_.add(R"(,"dur":0,"name":"wake"})");
  }

  void beginRun(const TraceEvent& event) {
    runOn(event.proc) = event;
    const auto wake = std::exchange(wakes_[event.goroutine], std::nullopt);
    if (!wake) return;
    begin("s", trackOfWake(*wake), wake->time);
    out_.add(R"(,"cat":"wake","name":"wake","id":)", ++arrows_, "}");
    // Just inside the run, or Perfetto would tie the arrow to the mark before it.
    begin("f", procTrack(event.proc), event.time + std::chrono::nanoseconds(1));
    out_.add(R"(,"cat":"wake","name":"wake","bp":"e","id":)", arrows_, "}");
  }

  void endRun(const TraceEvent& event, std::string_view why) {
    const auto run = std::exchange(runOn(event.proc), std::nullopt);
    if (run && run->goroutine == event.goroutine) writeRun(event.proc, *run, event.time, why);
  }

  void interruptRun(const TraceEvent& event, std::string_view why) {
    endRun(event, why);
    mark(event, why, "goroutine", event.goroutine);
  }

  void writeRun(int proc, const TraceEvent& run, Clock::time_point end, std::string_view why) {
    const std::string_view label = run.label.name();
    begin("X", procTrack(proc), run.time);
    out_.add(R"(,"dur":)", std::max(end, start_) - std::max(run.time, start_), R"(,"name":)",
             Quoted{label.empty() ? "goroutine" : label}, R"(,"args":{"goroutine":)", run.goroutine,
             R"(,"thread":)", run.thread, R"(,"level":)", run.level(), R"(,"end":")", why, "\"}}");
  }

  const Clock::time_point start_;
  TextBuffer out_;
  std::vector<std::optional<TraceEvent>> runs_;  // by P
  // By goroutine, until it runs. Its entry stays until it exits, which saves an allocation.
  std::unordered_map<std::uint64_t, std::optional<TraceEvent>> wakes_;
  std::pair<int, Clock::time_point> lastSource_;
  std::uint64_t arrows_ = 0;
};

}  // namespace

void writeTrace(Duration length, const std::function<bool(std::string_view)>& write) {
  Trace trace;
  const Clock::time_point start = Clock::now();
  TraceFormatter formatter(start, snapshot());
  const auto flush = [&] { return write(formatter.text().take()); };
  for (std::chrono::nanoseconds passed{}; passed < length;) {
    sleep(start + std::min<std::chrono::nanoseconds>(passed + kTakeEvery, length));
    passed = Clock::now() - start;
    const std::uint64_t lostBefore = trace.lost();
    const std::vector<TraceEvent> events = trace.take();
    if (trace.lost() != lostBefore) {
      formatter.noteGap(events.empty() ? start + passed : events[0].time,
                        trace.lost() - lostBefore);
    }
    for (const TraceEvent& event : events) {
      formatter.add(event);
      if (formatter.text().size() >= kTracePiece && !flush()) return;
    }
    // Even with no event, or a reader that has gone would never be noticed.
    if (formatter.text().size() == 0) formatter.text().add(" ");
    if (!flush()) return;
  }
  formatter.finish(Clock::now(), trace.lost());
  flush();
}

}  // namespace gort
