#include "latency_probe.h"

#include <gort/internal/argument.h>
#include <gort/internal/split.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gort::admin::live {
namespace {

constexpr int kProbeConnections = 32;
constexpr std::size_t kRepliesPerReport = 1024;
constexpr std::uint64_t kWaitingPerLine = 8;

ProbeReport emptyReport() {
  ProbeReport report;
  report.replies.reserve(kRepliesPerReport);
  report.waiting.reserve(kProbeConnections * kWaitingPerLine);
  return report;
}

/// With a short slice, Linux 6.12 and later run a waking thread ahead of a busy one. Otherwise the
/// probe would mostly measure its own wait for a core.
void askToWakePromptly() noexcept {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::uint32_t nice, priority;
    std::uint64_t sliceNanoseconds, deadline, period;
  } own{};
  if (::syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0) return;
  own.sliceNanoseconds = 100'000;
  ::syscall(SYS_sched_setattr, 0, &own, 0);
}

}  // namespace

Timing Timing::parse(std::string_view header) noexcept {
  using namespace http::detail;
  Timing timing;
  while (!header.empty()) {
    std::string_view value = trimmed(takeUntil(header, ','));
    const std::string_view name = takeUntil(value, ';');
    takeUntil(value, '=');
    if (name == "id") timing.id.setText(value);
    if (const auto* part = std::ranges::find(kParts, name); part != kParts.end()) {
      timing.parts[part - kParts.begin()] =
          std::chrono::microseconds(std::llround(toNumber<double>(value).value_or(0) * 1000));
    }
  }
  return timing;
}

int LatencyProbe::connectionsFor(const Target& target) noexcept {
  return std::clamp(target.connections / 4, 1, kProbeConnections);
}

LatencyProbe::LatencyProbe(const Target& target, std::string_view path)
    : target_(target),
      request_(getRequest(path, "Server-Timing: 1\r\n")),
      lines_(connectionsFor(target)),
      report_(emptyReport()),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

ProbeReport LatencyProbe::take() {
  ProbeReport report = emptyReport();
  const std::lock_guard held(lock_);
  std::swap(report, report_);
  for (const Line& line : lines_) {
    for (std::uint64_t i = 0; i < std::min(line.unanswered, kWaitingPerLine); ++i) {
      report.waiting.push_back(ticker_.timeOf(line.oldest + i * lines_.size()));
    }
  }
  return report;
}

void LatencyProbe::run(const std::stop_token& stop) noexcept {
  ::pthread_setname_np(::pthread_self(), "gort-probe");
  askToWakePromptly();
  for (Line& line : lines_) line.probe = this;
  for (std::uint64_t next = 0; !stop.stop_requested();) {
    for (void* ready : ticker_.wait()) {
      auto& line = static_cast<Line&>(*static_cast<Client*>(ready));
      line.pump();
      countFailures(line);
    }
    while (next < ticker_.ticks()) send(next++);
  }
}

void LatencyProbe::send(std::uint64_t tick) noexcept {
  Line& line = lines_[tick % lines_.size()];
  {
    const std::lock_guard held(lock_);
    if (line.unanswered++ == 0) line.oldest = tick;
  }
  if (!line.isOpen()) line.open(target_, ticker_, request_);
  line.ask();
  countFailures(line);
}

void LatencyProbe::count(Line& line, std::string_view timing) noexcept {
  const auto now = Clock::now();
  const std::lock_guard held(lock_);
  if (line.unanswered == 0) return;
  --line.unanswered;
  const auto planned = ticker_.timeOf(std::exchange(line.oldest, line.oldest + lines_.size()));
  if (report_.replies.size() < kRepliesPerReport) {
    report_.replies.push_back({planned, now - planned, Timing::parse(timing)});
  } else {
    ++report_.leftOut;
  }
}

void LatencyProbe::countFailures(Line& line) noexcept {
  if (line.isOpen()) return;
  const std::lock_guard held(lock_);
  report_.failed += std::exchange(line.unanswered, 0);
}

}  // namespace gort::admin::live
