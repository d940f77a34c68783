#include "json_views.h"

#include <gort/internal/json_text.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "metrics.h"
#include "runtime_counters.h"

namespace gort::admin {
namespace {

constexpr std::size_t kThreadsInFrame = 96;

JsonText idOrNull(int id) { return id < 0 ? JsonText() : JsonText(id); }
JsonText goroutineOrNull(std::uint64_t id) { return id == 0 ? JsonText() : JsonText(id); }
std::string_view nameOf(Preempt mode) { return live::kPreemptNames[static_cast<int>(mode)]; }

std::int64_t inMicroseconds(Clock::duration time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}

JsonText levelsJson(const Snapshot& snapshot) {
  JsonText levels = JsonText::array();
  for (const Snapshot::Level& level : snapshot.levels) {
    levels.add(JsonText::object({{"from_us", inMicroseconds(level.from)},
                                 {"waiting", level.waiting},
                                 {"paused", level.paused}}));
  }
  return levels;
}

JsonText schedJson(const Snapshot& snapshot, std::span<const Snapshot::Thread> listed) {
  JsonText procs = JsonText::array();
  for (const Snapshot::Proc& p : snapshot.procs) {
    JsonText next = JsonText::array();
    for (const std::uint64_t goroutine : p.next) next.add(goroutine);
    procs.add(JsonText::object({{"id", p.id},
                                {"state", p.state},
                                {"thread", idOrNull(p.thread)},
                                {"goroutine", goroutineOrNull(p.goroutine)},
                                {"level", p.goroutine == 0 ? JsonText() : JsonText(p.level)},
                                {"queued", p.queued},
                                {"timers", p.timers},
                                {"dispatches", p.dispatches},
                                {"next", next}}));
  }
  JsonText threads = JsonText::array();
  for (const Snapshot::Thread& m : listed) {
    threads.add(JsonText::object({{"id", m.id},
                                  {"tid", m.tid},
                                  {"state", m.state},
                                  {"proc", idOrNull(m.proc)},
                                  {"goroutine", goroutineOrNull(m.goroutine)}}));
  }
  JsonText counters =
      JsonText::object({{"switches", snapshot.stats.switches}, {"holds", snapshot.stats.holds}});
  for (const RuntimeCounter& counter : kRuntimeCounters) {
    counters.add(counter.name, snapshot.stats.*counter.field);
  }
  return JsonText::object({{"goroutines", snapshot.stats.goroutines},
                           {"procs", std::move(procs)},
                           {"threads", std::move(threads)},
                           {"queues", JsonText::object({{"global", snapshot.globalQueue}})},
                           {"levels", levelsJson(snapshot)},
                           {"cpu_quota", snapshot.cpuQuota},
                           {"counters", std::move(counters)},
                           {"states", JsonText::object({{"running", snapshot.states.running},
                                                        {"runnable", snapshot.states.runnable},
                                                        {"blocked", snapshot.states.blocked},
                                                        {"waiting", snapshot.states.waiting}})},
                           {"preempt", nameOf(snapshot.preempt)},
                           {"handoff", snapshot.handoff}});
}

JsonText threadStatesJson(std::span<const Snapshot::Thread> threads) {
  std::map<std::string_view, int> counts;
  for (const Snapshot::Thread& m : threads) ++counts[m.state];
  JsonText states = JsonText::object();
  for (const auto& [state, count] : counts) states.add(state, count);
  return states;
}

JsonText namesJson(const auto& items, auto name) {
  JsonText names = JsonText::array();
  for (const auto& item : items) names.add(std::invoke(name, item));
  return names;
}

JsonText crowdJson(const live::Crowd& crowd) {
  return JsonText::object({{"hogs", crowd.hogs},
                           {"blockers", crowd.blockers},
                           {"parked", crowd.parked},
                           {"sized", crowd.sized}});
}

JsonText experimentJson(const live::ExperimentStatus& status, const Load& load) {
  JsonText plan = crowdJson(status.plan.crowd);
  plan.add("kind", load.hogs.empty() ? "" : load.hogs[status.plan.hogKind].name);
  plan.add("preempt", nameOf(status.plan.preempt));
  plan.add("handoff", status.plan.handoff ? "on" : "off");
  plan.add("procs", status.plan.procs);
  return JsonText::object(
      {{"revision", status.revision},
       {"owner", status.owner},
       {"secondsLeft", std::chrono::ceil<std::chrono::seconds>(status.left).count()},
       {"plan", std::move(plan)},
       {"reached", crowdJson(status.reached)},
       {"procsPending", status.procsPending}});
}

/// What an event did to its goroutine, in a word.
std::string_view wordFor(const TraceEvent& event) {
  constexpr std::string_view kCauses[] = {"wake",    "spawn", "goroutine",
                                          "netpoll", "timer", "unblocked"};
  constexpr std::string_view kKinds[] = {"wake",   "run",   "park",    "yield", "exit",
                                         "switch", "hold",  "handoff", "block", "unblock",
                                         "label",  "steal", "level"};
  static_assert(std::size(kKinds) == static_cast<int>(TraceEvent::Kind::kLevel) + 1);
  return event.kind == TraceEvent::Kind::kWake ? kCauses[static_cast<int>(event.cause)]
                                               : kKinds[static_cast<int>(event.kind)];
}

/// The numerous things in a frame are arrays, which cost a fraction of what objects do.
class FrameRows {
 public:
  explicit FrameRows(Clock::time_point origin) : origin_(origin) {}

  template <class Item>
  JsonText operator()(const std::vector<Item>& items) const {
    JsonText rows = JsonText::array();
    for (const Item& item : items) rows.add(row(item));
    return rows;
  }

  std::int64_t row(Clock::time_point time) const { return inMicroseconds(time - origin_); }

 private:
  JsonText row(const live::ProbeReport::Reply& reply) const {
    JsonText parts = JsonText::array();
    for (const std::chrono::microseconds part : reply.timing.parts) parts.add(part.count());
    return JsonText::array(
        {row(reply.planned), inMicroseconds(reply.latency), reply.timing.id.text(), parts});
  }

  JsonText row(const http::detail::WorkSample& sample) const {
    using Time = std::chrono::nanoseconds;
    return JsonText::array({row(Clock::time_point(Time(sample.at))),
                            inMicroseconds(Time(sample.work)), inMicroseconds(Time(sample.total)),
                            sample.route.name()});
  }

  static JsonText row(const Metric& metric) {
    return JsonText::array({seriesName(metric), valueOf(metric)});
  }

  JsonText row(const live::Run& run) const {
    const bool blocked = run.blocked > Clock::duration();
    return JsonText::array(
        {run.proc, row(run.start), row(run.end), run.label.name(), run.goroutine, run.thread,
         run.readied ? wordFor(*run.readied) : "", row(run.readied ? run.readied->time : run.start),
         run.ended ? wordFor(*run.ended) : "", run.ended ? run.ended->reason() : "",
         row(blocked ? run.blockedAt : run.start), inMicroseconds(run.blocked), run.firstLevel,
         run.level});
  }

  JsonText row(const live::Bundle& bundle) const {
    return JsonText::array({bundle.proc, row(bundle.start), row(bundle.end), bundle.label.name(),
                            bundle.runs, inMicroseconds(bundle.busy), bundle.preemptions});
  }

  JsonText row(const TraceEvent& mark) const {
    return JsonText::array({mark.proc, row(mark.time), wordFor(mark), mark.goroutine, mark.other});
  }

  Clock::time_point origin_;
};

}  // namespace

std::string toJsonLine(const Snapshot& snapshot) {
  return schedJson(snapshot, snapshot.threads).line();
}

std::string toJsonLine(const live::Hello& hello) {
  JsonText limits = crowdJson(hello.limits.crowd);
  limits.add("procs", hello.limits.procs);
  JsonText probe;
  if (const live::Target* target = hello.target; target && !hello.options.probe.empty()) {
    probe = JsonText::object(
        {{"url", (target->tls ? "https://" : "http://") + target->address.toString()},
         {"path", hello.options.probe},
         {"parts", namesJson(live::Timing::kParts, std::identity())},
         {"rate", std::chrono::seconds(1) / live::LatencyProbe::kPeriod},
         {"connections", live::LatencyProbe::connectionsFor(*target)}});
  }
  return JsonText::object({{"page", hello.page},
                           {"probe", probe},
                           {"limits", limits},
                           {"origin", inMicroseconds(hello.origin.time_since_epoch())},
                           {"controls", hello.options.controls},
                           {"kinds", namesJson(hello.options.load.hogs, &Load::Hog::name)},
                           {"routes", namesJson(hello.routes, &http::RouteStats::pattern)}})
      .line();
}

std::string toJsonLine(const live::Frame& frame) {
  const std::span<const Snapshot::Thread> threads = frame.sched.threads;
  const auto& replies = frame.server.replies;
  const FrameRows rows(frame.origin);
  return JsonText::object(
             {{"time", rows.row(frame.time)},
              {"draining", frame.draining},
              {"requests", std::accumulate(replies.begin(), replies.end(), std::uint64_t{0})},
              {"connections", frame.server.openConnections},
              {"sched",
               schedJson(frame.sched, threads.first(std::min(threads.size(), kThreadsInFrame)))},
              {"threadStates", threadStatesJson(threads)},
              {"experiment", experimentJson(frame.experiment, frame.options.load)},
              {"replies", rows(frame.probe.replies)},
              {"waiting", rows(frame.probe.waiting)},
              {"probesFailed", frame.probe.failed},
              {"repliesLeftOut", frame.probe.leftOut},
              {"work", rows(frame.work)},
              {"slowRequests", frame.slowRequests},
              {"metrics", rows(frame.options.metrics)},
              {"runs", rows(frame.timeline.runs)},
              {"bundles", rows(frame.timeline.bundles)},
              {"marks", rows(frame.timeline.marks)},
              {"events", frame.timeline.events},
              {"marksLeftOut", frame.timeline.marksLeftOut},
              {"eventsLost", frame.eventsLost}})
      .line();
}

}  // namespace gort::admin
