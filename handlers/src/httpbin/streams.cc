// The routes that take their time. They wait parked on a timer, which a client's leaving cuts
// short.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "../chance.h"
#include "../reply.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

using std::chrono::nanoseconds;

constexpr std::uint64_t kMostLines = 100'000;
constexpr std::uint64_t kMostEvents = 1'000'000;

/// One entry of a Server-Timing header.
std::string timing(const char* name, nanoseconds time, const char* meaning) {
  char entry[128];
  std::snprintf(entry, sizeof entry, "%s;dur=%.2f;desc=\"%s\"", name,
                std::chrono::duration<double, std::milli>(time).count(), meaning);
  return entry;
}

/// Items spread evenly over a time: the first at its start, and the last at its end.
struct Pace {
  std::uint64_t count;
  nanoseconds duration;
  double jitter = 0;  ///< How much of a pause an item may be early or late.

  nanoseconds pause() const {
    return duration / std::max<std::int64_t>(static_cast<std::int64_t>(count) - 1, 1);
  }

  nanoseconds timeOf(std::uint64_t item) const {
    const double share = static_cast<double>(item) / static_cast<double>(count - 1);
    const double off = jitter > 0 ? jitter * (2 * fractionOf(randomNumber()) - 1) : 0;
    return std::chrono::ceil<nanoseconds>(duration * share + pause() * off);
  }

  /// How many items are due by then.
  std::uint64_t dueAt(nanoseconds time) const {
    if (time >= duration) return count;
    const double share = static_cast<double>(time.count()) / static_cast<double>(duration.count());
    return 1 + static_cast<std::uint64_t>(share * static_cast<double>(count - 1));
  }
};

std::string timings(nanoseconds total, nanoseconds wait, const Pace& pace) {
  return timing("total_duration", total, "total request duration") + ", " +
         timing("initial_delay", wait, "initial delay") + ", " +
         timing("write_duration", pace.duration, "duration of writes after initial delay") + ", " +
         timing("pause_per_write", pace.pause(), "computed pause between writes");
}

/// Writes `render(first, count)` for the items as they fall due. Those within a millisecond share a
/// write, up to `batch` of them, so a fast pace costs few wake-ups and a late write delays no
/// other.
void writePaced(http::Response& response, const Pace& pace, std::uint64_t batch,
                const std::stop_token& stop, const auto& render) {
  constexpr std::chrono::milliseconds kShortestPause{1};
  const auto start = Clock::now();
  for (std::uint64_t sent = 0, due = 1; !stop.stop_requested();) {
    const std::uint64_t count = std::min(due - sent, batch);
    if (!response.write(render(sent, count))) return;
    sent += count;
    if (sent == pace.count) return;
    if (sent < due) continue;
    const auto next = std::max(start + pace.timeOf(sent), Clock::now() + kShortestPause);
    if (!response.sleep({std::min(next, start + pace.duration), stop})) return;
    due = std::max(pace.dueAt(Clock::now() - start), sent + 1);
  }
}

Pace paceOf(const Call& call, std::uint64_t most, std::string_view usualDuration) {
  return {call.query.get("count", "10").count(1, most),
          call.query.get("duration", usualDuration).duration(),
          call.query.get("jitter", "0").fraction()};
}

/// The request as JSON on one line, again and again.
class Lines {
 public:
  explicit Lines(const Call& call)
      : args_(listsOf(call.query.fields())),
        headers_(headersOf(call.request)),
        origin_(originOf(call.request)),
        url_(urlOf(call.request)) {}

  std::string at(std::uint64_t id) const {
    return toJson(
        {{"id", id}, {"args", &args_}, {"headers", &headers_}, {"origin", origin_}, {"url", url_}},
        JsonLayout::kOneLine);
  }

 private:
  JsonLists args_, headers_;
  std::string origin_, url_;
};

}  // namespace

void delay(const Call& call) {
  const nanoseconds time = call.tail("the D of /delay/D").duration();
  const Deadline end(time);
  const Content content(call.request);  // a refusal need not wait
  if (!call.response.sleep(end)) return abandon(call.response);
  call.response.header("Server-Timing", timing("initial_delay", time, "initial delay"));
  sendDescription(call, content);
}

void stream(const Call& call) {
  const std::uint64_t count = call.tail("the N of /stream/N").count(0, kMostLines);
  const Lines lines(call);
  call.response.header("Content-Type", kTextType);
  for (std::uint64_t id = 0; id < count && call.response.write(lines.at(id));) ++id;
}

void jsonLines(const Call& call) {
  const Pace pace = paceOf(call, kMostLines, "0");
  const nanoseconds wait = call.query.get("delay", "0").duration();
  const Lines lines(call);
  call.response.header("Content-Type", "application/jsonl; charset=utf-8");
  if (!call.response.sleep(wait)) return abandon(call.response);
  writePaced(call.response, pace, 1, {},
             [&](std::uint64_t id, std::uint64_t) { return lines.at(id); });
}

void drip(const Call& call) {
  constexpr std::uint64_t kBatch = std::uint64_t{64} << 10;
  const Pace pace{call.query.get("numbytes", "10").size(1, kLargestPayload),
                  call.query.get("duration", "2s").duration()};
  const nanoseconds wait = call.query.get("delay", "2s").duration();
  const int code = call.query.get("code", "200").status();
  if (!call.response.sleep(wait)) return abandon(call.response);

  call.response.status(code)
      .contentLength(pace.count)
      .header("Content-Type", kTextType)
      .header("Server-Timing", timings(wait + pace.duration, wait, pace));
  // Its length is promised, so a shutdown lets it finish like any other reply.
  writePaced(call.response, pace, kBatch, {},
             [](std::uint64_t, std::uint64_t count) { return std::string(count, '*'); });
}

void sse(const Call& call) {
  const auto start = Clock::now();
  const Pace pace = paceOf(call, kMostEvents, "5s");
  const nanoseconds wait = call.query.get("delay", "0").duration();
  call.response.header("Content-Type", "text/event-stream; charset=utf-8")
      .header("Cache-Control", "no-cache")
      .header("Trailer", "Server-Timing")
      .header("X-Accel-Buffering", "no");  // or nginx holds the events back
  if (!call.response.sleep({wait, call.site.drain}) && !call.site.drain.stop_requested())
    return abandon(call.response);

  writePaced(call.response, pace, 1, call.site.drain, [](std::uint64_t id, std::uint64_t) {
    using namespace std::chrono;
    const std::uint64_t now = floor<milliseconds>(system_clock::now().time_since_epoch()).count();
    return "event: ping\ndata: " + toJson({{"id", id}, {"timestamp", now}}, JsonLayout::kOneLine) +
           '\n';
  });
  call.response.trailer("Server-Timing", timings(Clock::now() - start, wait, pace));
}

}  // namespace gort::handlers::httpbin
