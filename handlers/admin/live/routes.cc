#include "routes.h"

#include <algorithm>

#include "../../src/params.h"
#include "feed.h"

namespace gort::handlers::live {
namespace {

std::size_t choiceIn(const Argument& given, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, given.text);
  if (found != choices.end()) return found - choices.begin();
  std::string expected = "one of";
  for (const std::string_view choice : choices) (expected += ' ') += choice;
  given.reject(expected);
}

void editPlan(Plan& plan, const Argument& given, const Limits& limits) {
  constexpr std::string_view kOffOn[] = {"off", "on"};
  const auto count = [&](int min, int max) { return static_cast<int>(given.count(min, max)); };
  if (given.name == "hogs") {
    plan.crowd.hogs = count(0, limits.crowd.hogs);
  } else if (given.name == "blockers") {
    plan.crowd.blockers = count(0, limits.crowd.blockers);
  } else if (given.name == "parked") {
    plan.crowd.parked = count(0, limits.crowd.parked);
  } else if (given.name == "kind") {
    plan.hogKind = kHogKinds[choiceIn(given, kHogKinds)];
  } else if (given.name == "preempt") {
    plan.preempt = static_cast<Preempt>(choiceIn(given, kPreemptNames));
  } else if (given.name == "handoff") {
    plan.handoff = choiceIn(given, kOffOn) == 1;
  } else if (given.name == "procs") {
    plan.procs = count(1, limits.procs);
  } else if (given.name == "seconds") {
    plan.length = given.duration(kLongestExperiment);
  } else if (given.name != "page") {
    Argument{"a parameter", given.name}.reject(
        "page, hogs, kind, blockers, parked, preempt, handoff, procs or seconds");
  }
}

class Dashboard {
 public:
  Dashboard(const http::Server& observed, const AdminSettings& settings)
      : target_(settings.address ? std::make_unique<Target>(settings) : nullptr),
        experiment_(target_.get(), settings.procsFollowMachine),
        feed_(observed, target_.get(), experiment_) {}

  void watch(const http::Request&, http::Response& response) {
    response.header("Content-Type", "application/x-ndjson")
        .header("X-Accel-Buffering", "no")  // for nginx in front
        .closeConnection();
    feed_.serve([&](std::string_view line) { return response.write(line); });
  }

  void change(const http::Request& request, http::Response& response) {
    const auto params =
        http::parseForm(std::string(request.query()) + '&' + std::string(request.body()));
    const auto named = std::ranges::find(params, "page", &http::Param::name);
    const PageId page = named == params.end() ? 0 : toNumber<PageId>(named->value).value_or(0);
    const auto edit = [&](Plan& plan) {
      for (const auto& [name, value] : params) editPlan(plan, {name, value}, experiment_.limits());
    };
    const auto apply = [&] { experiment_.change(page, edit); };
    if (!feed_.whileOpen(page, apply)) {
      throw http::Error(409, "page must be the number that an open /debug/live began with");
    }
    confirm(response);
  }

  void stop(const http::Request&, http::Response& response) {
    experiment_.stop();
    confirm(response);
  }

 private:
  /// The revision lets a page tell the frames that show its change from those still on their way.
  void confirm(http::Response& response) const {
    response.status(204).header("Gort-Revision", std::to_string(experiment_.status().revision));
  }

  const std::unique_ptr<Target> target_;
  Experiment experiment_;
  Feed feed_;
};

}  // namespace

void addRoutes(http::Server& admin, const http::Server& observed, const AdminSettings& settings,
               const Guard& guard) {
  const auto dashboard = std::make_shared<Dashboard>(observed, settings);
  const auto route = [&](std::string_view pattern, auto method) {
    admin.route(pattern, guard.around(std::bind_front(method, dashboard)));
  };
  route("GET /debug/live", &Dashboard::watch);
  route("POST /debug/experiment", &Dashboard::change);
  route("POST /debug/experiment/stop", &Dashboard::stop);
}

}  // namespace gort::handlers::live
