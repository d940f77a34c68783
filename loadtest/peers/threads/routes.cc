#include "routes.h"

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <utility>

namespace peer {
namespace {

constexpr std::string_view kOk = "200 OK";
constexpr std::string_view kText = "text/plain";
constexpr double kMaxMs = 600'000;

double nowMs(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

double costMs(gort::handlers::Workload work, std::uint64_t steps) {
  const std::atomic<bool> never{false};
  const double start = nowMs(CLOCK_THREAD_CPUTIME_ID);
  [[maybe_unused]] const volatile std::uint64_t keep = work(steps, never);
  return nowMs(CLOCK_THREAD_CPUTIME_ID) - start;
}

/// As gort-echo does it: the median of seven runs of at least half a millisecond.
double calibrate(gort::handlers::Workload work) {
  costMs(work, 1);  // pays for lazy set-up
  std::array<double, 7> rates{};
  std::uint64_t steps = 16;
  for (double& rate : rates) {
    double ms = costMs(work, steps);
    while (ms < 0.5) ms = costMs(work, steps *= 2);
    rate = static_cast<double>(steps) / ms;
  }
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() / 2];
}

/// What comes before the first `separator`, and what comes after.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::optional<std::string_view> parameter(std::string_view query, std::string_view wanted) {
  while (!query.empty()) {
    const auto [first, rest] = cut(query, '&');
    if (const auto [name, value] = cut(first, '='); name == wanted) return value;
    query = rest;
  }
  return std::nullopt;
}

std::optional<double> parseMs(std::string_view text) {
  double ms = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), ms);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && ms >= 0 && ms <= kMaxMs ? std::optional(ms) : std::nullopt;
}

Reply refusal(const char* why) { return {"400 Bad Request", kText, why}; }

}  // namespace

Routes::Routes() {
  for (Kind& kind : kinds_) kind.stepsPerMs = calibrate(kind.work);
}

std::optional<Reply> Routes::answer(std::string_view target, std::string body,
                                    const std::atomic<bool>& lost) const {
  const auto [path, query] = cut(target, '?');
  if (path == "/echo") return Reply{kOk, "application/octet-stream", std::move(body)};
  if (path == "/cpu") return compute(query, lost);
  if (path == "/healthz") return Reply{kOk, kText, "ok\n"};
  return Reply{"404 Not Found", kText, "there are /healthz, /echo and /cpu\n"};
}

std::optional<Reply> Routes::compute(std::string_view query, const std::atomic<bool>& lost) const {
  const std::optional<double> ms = parseMs(parameter(query, "ms").value_or(""));
  if (!ms) return refusal("ms must be a number from 0 to 600000\n");
  const std::string_view name = parameter(query, "kind").value_or("loop");
  const auto* kind = std::find_if(kinds_.begin(), kinds_.end(),
                                  [&](const Kind& each) { return each.name == name; });
  if (kind == kinds_.end()) return refusal("kind must be loop, calls, hash or alloc\n");

  const auto steps = static_cast<std::uint64_t>(std::ceil(*ms * kind->stepsPerMs));
  const double wallStart = nowMs(CLOCK_MONOTONIC);
  const double cpuStart = nowMs(CLOCK_THREAD_CPUTIME_ID);
  const std::uint64_t checksum = kind->work(steps, lost);
  const double cpuMs = nowMs(CLOCK_THREAD_CPUTIME_ID) - cpuStart;
  const double wallMs = nowMs(CLOCK_MONOTONIC) - wallStart;
  if (lost) return std::nullopt;

  std::array<char, 256> json{};
  std::snprintf(json.data(), json.size(),
                R"({"kind":"%.*s","ms":%g,"checksum":"%)" PRIx64
                R"(","wall_ms":%.3f,"cpu_ms":%.3f})",
                static_cast<int>(name.size()), name.data(), *ms, checksum, wallMs, cpuMs);
  return Reply{kOk, "application/json", json.data()};
}

}  // namespace peer
