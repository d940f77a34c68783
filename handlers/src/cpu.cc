// /cpu does a fixed amount of work. Were it to watch the clock, time spent preempted would count as
// work, and a scheduler that starved it would look good.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "handlers.h"
#include "json.h"
#include "params.h"
#include "reply.h"
#include "workloads.h"

namespace gort::handlers {
namespace {

struct Kind {
  std::string_view name;
  Workload work;
  bool isPure;
  double stepsPerMs;
};
using Kinds = std::array<Kind, 4>;

double threadCpuMs() noexcept {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

/// The median of several short runs, since one may be hit by an interrupt or a cold cache.
double measureStepsPerMs(Workload work) {
  constexpr double kSampleMs = 0.5;
  const std::atomic<bool> never{false};
  const auto time = [&](std::uint64_t steps) {
    [[maybe_unused]] volatile std::uint64_t keep = 0;
    const double start = threadCpuMs();
    keep = work(steps, never);
    return threadCpuMs() - start;
  };
  time(1);  // pays for lazy set-up
  std::array<double, 7> rates{};
  std::uint64_t steps = 16;
  for (double& rate : rates) {
    double ms = time(steps);
    while (ms < kSampleMs) ms = time(steps *= 2);
    rate = static_cast<double>(steps) / ms;
  }
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() / 2];
}

const Kinds& calibratedKinds() {
  static const Kinds kKinds = {{
      {"loop", loopWork, true, measureStepsPerMs(loopWork)},
      {"calls", callsWork, false, measureStepsPerMs(callsWork)},
      {"hash", hashWork, false, measureStepsPerMs(hashWork)},
      {"alloc", allocWork, false, measureStepsPerMs(allocWork)},
  }};
  return kKinds;
}

const Kind& kindParam(const http::Request& request, const Kinds& kinds) {
  const std::string name = request.param("kind").value_or("loop");
  for (const Kind& kind : kinds) {
    if (kind.name == name) return kind;
  }
  Argument{"kind", name}.reject("loop, calls, hash or alloc");
}

std::uint64_t workFor(const Kind& kind, double ms, const std::atomic<bool>& stop) {
  const auto steps = static_cast<std::uint64_t>(std::ceil(ms * kind.stepsPerMs));
  const auto work = [&] { return kind.work(steps, stop); };
  return kind.isPure ? pure(work) : work();
}

void compute(const Kind& kind, double ms, http::Response& response) {
  const std::atomic<bool>& lost = response.watchClient();
  const auto start = Clock::now();
  const UsageMeter meter;
  const std::uint64_t checksum = workFor(kind, ms, lost);
  const auto cpuTime = meter.cpuTime();
  const auto wallTime = Clock::now() - start;
  if (lost) return abandon(response);
  char digits[16];  // as text: many JSON readers round a number beyond 53 bits
  const char* end = std::to_chars(std::begin(digits), std::end(digits), checksum, 16).ptr;
  sendJson(response, {{"kind", kind.name},
                      {"ms", ms},
                      {"checksum", std::string_view(digits, end - digits)},
                      {"wall_ms", wallTime},
                      {"cpu_ms", cpuTime},
                      {"preemptions", meter.preemptions()}});
}

}  // namespace

void computeFor(double ms, const std::atomic<bool>& stop) {
  workFor(calibratedKinds().front(), ms, stop);
}

http::Handler cpuHandler() {
  return [&kinds = calibratedKinds()](const http::Request& request, http::Response& response) {
    const double ms = millisecondsParam(request);
    compute(kindParam(request, kinds), ms, response);
  };
}

}  // namespace gort::handlers
