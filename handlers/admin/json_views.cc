#include "json_views.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "json_text.h"
#include "runtime_counters.h"

namespace gort::handlers {
namespace {

using Json = JsonText;

constexpr std::size_t kThreadsInFrame = 96;

Json idOrNull(int id) { return id < 0 ? Json() : Json(id); }
Json goroutineOrNull(std::uint64_t id) { return id == 0 ? Json() : Json(id); }
std::string_view nameOf(Preempt mode) { return live::kPreemptNames[static_cast<int>(mode)]; }

std::int64_t inMicroseconds(Clock::duration time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}

Json levelsJson(const Snapshot& snapshot) {
  Json levels = Json::array();
  for (const Snapshot::Level& level : snapshot.levels) {
    levels.add(Json::object({{"from_us", inMicroseconds(level.from)},
                             {"waiting", level.waiting},
                             {"paused", level.paused}}));
  }
  return levels;
}

Json schedJson(const Snapshot& snapshot, std::span<const Snapshot::Thread> listed) {
  Json procs = Json::array();
  for (const Snapshot::Proc& p : snapshot.procs) {
    procs.add(Json::object({{"id", p.id},
                            {"state", p.state},
                            {"thread", idOrNull(p.thread)},
                            {"goroutine", goroutineOrNull(p.goroutine)},
                            {"level", p.goroutine == 0 ? Json() : Json(p.level)},
                            {"queued", p.queued},
                            {"timers", p.timers},
                            {"dispatches", p.dispatches},
                            {"next", p.next}}));
  }
  Json threads = Json::array();
  for (const Snapshot::Thread& m : listed) {
    threads.add(Json::object({{"id", m.id},
                              {"tid", m.tid},
                              {"state", m.state},
                              {"proc", idOrNull(m.proc)},
                              {"goroutine", goroutineOrNull(m.goroutine)}}));
  }
  Json counters =
      Json::object({{"switches", snapshot.stats.switches}, {"holds", snapshot.stats.holds}});
  for (const RuntimeCounter& counter : kRuntimeCounters) {
    counters.add(counter.name, snapshot.stats.*counter.field);
  }
  return Json::object({{"goroutines", snapshot.stats.goroutines},
                       {"procs", std::move(procs)},
                       {"threads", std::move(threads)},
                       {"queues", Json::object({{"global", snapshot.globalQueue}})},
                       {"levels", levelsJson(snapshot)},
                       {"cpu_quota", snapshot.cpuQuota},
                       {"counters", std::move(counters)},
                       {"states", Json::object({{"running", snapshot.states.running},
                                                {"runnable", snapshot.states.runnable},
                                                {"blocked", snapshot.states.blocked},
                                                {"waiting", snapshot.states.waiting}})},
                       {"preempt", nameOf(snapshot.preempt)},
                       {"handoff", snapshot.handoff}});
}

Json threadStatesJson(std::span<const Snapshot::Thread> threads) {
  std::map<std::string_view, int> counts;
  for (const Snapshot::Thread& m : threads) ++counts[m.state];
  Json states = Json::object();
  for (const auto& [state, count] : counts) states.add(state, count);
  return states;
}

Json crowdJson(const live::Crowd& crowd) {
  return Json::object(
      {{"hogs", crowd.hogs}, {"blockers", crowd.blockers}, {"parked", crowd.parked}});
}

Json experimentJson(const live::ExperimentStatus& status) {
  Json plan = crowdJson(status.plan.crowd);
  plan.add("kind", status.plan.hogKind);
  plan.add("preempt", nameOf(status.plan.preempt));
  plan.add("handoff", status.plan.handoff ? "on" : "off");
  plan.add("procs", status.plan.procs);
  return Json::object(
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
  Json operator()(const std::vector<Item>& items) const {
    Json rows = Json::array();
    for (const Item& item : items) rows.add(row(item));
    return rows;
  }

  std::int64_t row(Clock::time_point time) const { return inMicroseconds(time - origin_); }

 private:
  Json row(const live::ProbeReport::Reply& reply) const {
    return Json::array({row(reply.planned), inMicroseconds(reply.latency)});
  }

  Json row(const live::Run& run) const {
    const bool blocked = run.blocked > Clock::duration();
    return Json::array({run.proc, row(run.start), row(run.end), run.label.name(), run.goroutine,
                        run.thread, run.readied ? wordFor(*run.readied) : "",
                        row(run.readied ? run.readied->time : run.start),
                        run.ended ? wordFor(*run.ended) : "", run.ended ? run.ended->reason() : "",
                        row(blocked ? run.blockedAt : run.start), inMicroseconds(run.blocked),
                        run.firstLevel, run.level});
  }

  Json row(const live::Bundle& bundle) const {
    return Json::array({bundle.proc, row(bundle.start), row(bundle.end), bundle.label.name(),
                        bundle.runs, inMicroseconds(bundle.busy), bundle.preemptions});
  }

  Json row(const TraceEvent& mark) const {
    return Json::array({mark.proc, row(mark.time), wordFor(mark), mark.goroutine, mark.other});
  }

  Clock::time_point origin_;
};

}  // namespace

std::string toJsonLine(const Snapshot& snapshot) {
  return schedJson(snapshot, snapshot.threads).line();
}

std::string toJsonLine(const live::Hello& hello) {
  Json limits = crowdJson(hello.limits.crowd);
  limits.add("procs", hello.limits.procs);
  Json probe;
  if (const live::Target* target = hello.target) {
    probe =
        Json::object({{"url", (target->tls ? "https://" : "http://") + target->address.toString()},
                      {"rate", std::chrono::seconds(1) / live::LatencyProbe::kPeriod},
                      {"connections", live::LatencyProbe::connectionsFor(*target)}});
  }
  return Json::object({{"page", hello.page}, {"probe", probe}, {"limits", limits}}).line();
}

std::string toJsonLine(const live::Frame& frame) {
  const std::span<const Snapshot::Thread> threads = frame.sched.threads;
  const auto& replies = frame.server.replies;
  const FrameRows rows(frame.origin);
  return Json::object(
             {{"time", rows.row(frame.time)},
              {"draining", frame.draining},
              {"requests", std::accumulate(replies.begin(), replies.end(), std::uint64_t{0})},
              {"connections", frame.server.openConnections},
              {"sched",
               schedJson(frame.sched, threads.first(std::min(threads.size(), kThreadsInFrame)))},
              {"threadStates", threadStatesJson(threads)},
              {"experiment", experimentJson(frame.experiment)},
              {"replies", rows(frame.probe.replies)},
              {"waiting", rows(frame.probe.waiting)},
              {"probesFailed", frame.probe.failed},
              {"repliesLeftOut", frame.probe.leftOut},
              {"runs", rows(frame.timeline.runs)},
              {"bundles", rows(frame.timeline.bundles)},
              {"marks", rows(frame.timeline.marks)},
              {"events", frame.timeline.events},
              {"marksLeftOut", frame.timeline.marksLeftOut},
              {"eventsLost", frame.eventsLost}})
      .line();
}

}  // namespace gort::handlers
