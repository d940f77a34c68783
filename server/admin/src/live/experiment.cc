#include "experiment.h"

#include <gort/stats.h>

#include <algorithm>
#include <utility>

#include "latency_probe.h"

namespace gort::admin::live {
namespace {

constexpr Crowd kLargestCrowd{.hogs = 64, .blockers = 256, .parked = 10'000, .sized = 4};

Limits limitsFor(const Target* target, const Options& options) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  Limits limits{.procs = std::clamp(cores, 8, kMaxProcs)};
  if (target == nullptr || !options.controls) return limits;
  const admin::Load& load = options.load;
  const int free = std::max(0, target->connections - LatencyProbe::connectionsFor(*target));
  Crowd& crowd = limits.crowd;
  const int sizes = static_cast<int>(load.sized.size());
  if (!load.hogs.empty()) crowd.hogs = std::min(kLargestCrowd.hogs, free / 3);
  if (!load.blocker.empty()) crowd.blockers = std::min(kLargestCrowd.blockers, free / 3);
  if (sizes > 0) crowd.sized = std::min(kLargestCrowd.sized, free / 6 / sizes);
  const int left = free - crowd.hogs - crowd.blockers - crowd.sized * sizes;
  if (!options.probe.empty()) crowd.parked = std::min(kLargestCrowd.parked, left);
  return limits;
}

}  // namespace

void ProcsChanger::request(int count) {
  const std::lock_guard held(lock_);
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }
  next_ = count;
  requested_.notify_one();
}

bool ProcsChanger::pending() const {
  const std::lock_guard held(lock_);
  return next_ || busy_;
}

void ProcsChanger::run(const std::stop_token& stop) {
  std::unique_lock held(lock_);
  while (requested_.wait(held, stop, [this] { return next_.has_value(); })) {
    const int count = *std::exchange(next_, std::nullopt);
    busy_ = true;
    held.unlock();
    try {
      setProcs(count);
    } catch (const std::exception&) {
      // run() is over, or memory is short. The page goes on showing the number that there is.
    }
    held.lock();
    busy_ = false;
  }
}

Experiment::Experiment(const Target* target, const Options& options)
    : target_(target), options_(options), limits_(limitsFor(target, options)) {}

Plan Experiment::current() const {
  if (owner_ != 0) return plan_;
  const Snapshot now = snapshot();
  // The last experiment's number of Ps may still be on its way out.
  const int procs = procs_.pending() ? before_.procs : now.stats.procs;
  return {.preempt = now.preempt, .handoff = now.handoff, .procs = procs};
}

ExperimentStatus Experiment::status() const {
  const std::lock_guard held(lock_);
  return {.revision = revision_,
          .owner = owner_,
          .left = owner_ != 0 ? endsAt_ - Clock::now() : Clock::duration(),
          .plan = current(),
          .reached = load_ ? load_->reached() : Crowd(),
          .procsPending = procs_.pending()};
}

void Experiment::change(PageId page, const std::function<void(Plan&)>& edit) {
  const std::lock_guard held(lock_);
  const Plan old = current();
  Plan plan = old;
  plan.length = kLongestExperiment;
  edit(plan);
  if (target_ != nullptr && !load_) load_.emplace(*target_, options_);
  if (plan.procs != old.procs) {
    if (!changedProcs_ && !procs_.pending()) procsFollowedMachine_ = snapshot().procsFollowMachine;
    procs_.request(plan.procs);
    changedProcs_ = true;
  }
  if (std::exchange(owner_, page) == 0) before_ = old;
  endsAt_ = Clock::now() + plan.length;
  plan_ = plan;
  ++revision_;
  setPreempt(plan.preempt);
  setHandoff(plan.handoff);
  if (load_) load_->set(plan.crowd, plan.hogKind);
}

void Experiment::stop() {
  const std::lock_guard held(lock_);
  end();
}

void Experiment::stopIfOwnedBy(PageId page) {
  const std::lock_guard held(lock_);
  if (owner_ == page) end();
}

void Experiment::stopIfOverdue() {
  const std::lock_guard held(lock_);
  if (Clock::now() >= endsAt_) end();
}

void Experiment::end() {
  if (std::exchange(owner_, 0) == 0) return;
  ++revision_;
  load_.reset();
  if (std::exchange(changedProcs_, false))
    procs_.request(procsFollowedMachine_ ? 0 : before_.procs);
  try {
    setPreempt(before_.preempt);
    setHandoff(before_.handoff);
  } catch (const std::logic_error&) {
    // run() is over, and its settings with it.
  }
}

}  // namespace gort::admin::live
