// Load and scheduler settings that last while a page is open, and then go back to what they were.
#pragma once

#include <gort/run.h>

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>

#include "load.h"

namespace gort::admin::live {

using PageId = std::uint64_t;

/// In the order of gort::Preempt.
inline constexpr std::array<std::string_view, 4> kPreemptNames = {"off", "cooperative", "go",
                                                                  "demand"};

struct Plan {
  Crowd crowd;
  std::size_t hogKind = 0;  ///< In admin::Load::hogs.
  Preempt preempt = Preempt::kDemand;
  bool handoff = true;
  int procs = 1;
  Clock::duration length = kLongestExperiment;  ///< From the last change.
};

struct Limits {
  Crowd crowd;
  int procs = 0;
};

struct ExperimentStatus {
  std::uint64_t revision = 0;  ///< Goes up with each change, and at each end.
  PageId owner = 0;            ///< 0 while there is no experiment.
  Clock::duration left{};
  Plan plan;  ///< With no experiment, the server's own settings.
  Crowd reached;
  bool procsPending = false;  ///< The world has yet to stop for a change of procs.
};

/// Calls setProcs on a thread of its own, since a hog that never gives way holds that up.
class ProcsChanger {
 public:
  /// Replaces a request that has not begun.
  void request(int count);
  bool pending() const;

 private:
  void run(const std::stop_token& stop);

  mutable std::mutex lock_;
  std::condition_variable_any requested_;
  std::optional<int> next_;
  bool busy_ = false;
  std::jthread thread_;
};

/// There is one for the server, and it belongs to the page that changed it last. Any plain thread
/// may call it, and no call needs a P.
class Experiment {
 public:
  /// With no target, it can only change settings.
  Experiment(const Target* target, const Options& options);

  const Limits& limits() const noexcept { return limits_; }
  ExperimentStatus status() const;

  /// Starts or changes it. If `edit` throws, nothing changes.
  void change(PageId page, const std::function<void(Plan&)>& edit);
  void stop();
  void stopIfOwnedBy(PageId page);
  void stopIfOverdue();

 private:
  Plan current() const;
  void end();

  const Target* const target_;
  const Options& options_;
  const Limits limits_;

  mutable std::mutex lock_;
  std::uint64_t revision_ = 0;
  PageId owner_ = 0;
  Clock::time_point endsAt_;
  Plan before_;
  Plan plan_;
  bool changedProcs_ = false;
  bool procsFollowedMachine_ = false;
  std::optional<Load> load_;
  ProcsChanger procs_;
};

}  // namespace gort::admin::live
