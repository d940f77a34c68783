#include "routes.h"

#include <gort/internal/argument.h>

#include <algorithm>

#include "feed.h"

namespace gort::admin::live {
namespace {

using http::detail::Argument;
using http::detail::Observed;
using http::detail::toNumber;

template <class Name = std::identity>
std::size_t choiceIn(const Argument& given, const auto& choices, Name name = {}) {
  const auto found = std::ranges::find(choices, given.text, name);
  if (found != std::end(choices)) return found - std::begin(choices);
  std::string expected = "one of";
  for (const auto& choice : choices) (expected += ' ') += std::invoke(name, choice);
  given.reject(expected);
}

void editPlan(Plan& plan, const Argument& given, const Limits& limits, const Options& options) {
  constexpr std::string_view kOffOn[] = {"off", "on"};
  const auto count = [&](int min, int max) { return static_cast<int>(given.count(min, max)); };
  if (given.name == "hogs") {
    plan.crowd.hogs = count(0, limits.crowd.hogs);
  } else if (given.name == "blockers") {
    plan.crowd.blockers = count(0, limits.crowd.blockers);
  } else if (given.name == "parked") {
    plan.crowd.parked = count(0, limits.crowd.parked);
  } else if (given.name == "sized") {
    plan.crowd.sized = count(0, limits.crowd.sized);
  } else if (given.name == "kind") {
    plan.hogKind = choiceIn(given, options.load.hogs, &admin::Load::Hog::name);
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
        "page, hogs, kind, blockers, parked, sized, preempt, handoff, procs or seconds");
  }
}

class Dashboard {
 public:
  Dashboard(const Observed& observed, const Options& options)
      : options_(options),
        target_(Target::of(observed)),
        experiment_(target_ ? &*target_ : nullptr, options),
        feed_(observed, options, target_ ? &*target_ : nullptr, experiment_) {}

  void watch(const http::Request&, http::Response& response) {
    response.header("Content-Type", "application/x-ndjson")
        .header("X-Accel-Buffering", "no")  // for nginx in front
        .closeConnection();
    feed_.serve([&](std::string_view line) { return response.write(line); });
  }

  void change(const http::Request& request, http::Response& response) {
    if (!options_.controls) {
      throw http::Error(403, "the program has not turned on admin::Options::controls");
    }
    const auto params =
        http::parseForm(std::string(request.query()) + '&' + std::string(request.body()));
    const auto named = std::ranges::find(params, "page", &http::Param::name);
    const PageId page = named == params.end() ? 0 : toNumber<PageId>(named->value).value_or(0);
    const auto edit = [&](Plan& plan) {
      for (const auto& [name, value] : params)
        editPlan(plan, {name, value}, experiment_.limits(), options_);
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

  const Options& options_;
  const std::optional<Target> target_;
  Experiment experiment_;
  Feed feed_;
};

}  // namespace

void addRoutes(http::Server& admin, const Observed& observed, const Options& options,
               const Guard& guard) {
  const auto dashboard = std::make_shared<Dashboard>(observed, options);
  const auto route = [&](std::string_view pattern, auto method) {
    admin.route(pattern, guard.around(std::bind_front(method, dashboard)));
  };
  route("GET /debug/live", &Dashboard::watch);
  route("POST /debug/experiment", &Dashboard::change);
  route("POST /debug/experiment/stop", &Dashboard::stop);
}

}  // namespace gort::admin::live
