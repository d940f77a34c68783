#include "results.h"

#include <algorithm>

namespace gort::load {
namespace {

double slowdownOf(Duration latency, Duration base) { return toSeconds(latency) / toSeconds(base); }

Duration scaledToASecond(Duration latency, Duration base) {
  constexpr double kMostThatFits = 9e9;
  return fromSeconds(std::min(slowdownOf(latency, base), kMostThatFits));
}

}  // namespace

std::optional<double> UrlResults::slowdown(double fraction) const {
  if (!base || latency.count() == 0) return std::nullopt;
  return slowdownOf(latency.percentile(fraction), *base);
}

void Results::countSent(std::size_t url) {
  ++sent;
  ++urls[url].sent;
}

void Results::countAnswer(std::size_t url, Duration took, Duration sinceSend) {
  UrlResults& own = urls[url];
  ++answered;
  ++own.answered;
  latency.record(took);
  own.latency.record(took);
  own.sinceSend.record(sinceSend);
  if (own.base) scaled_.record(scaledToASecond(took, *own.base));
}

void Results::countError(std::size_t url, const std::string& cause) {
  ++errors;
  ++urls[url].errors;
  ++errorsByCause[cause];
}

void Results::countUnanswered(std::size_t url, Duration waited, Duration sinceSend) {
  urls[url].sinceSend.recordBehind(sinceSend);
  rankLast(url, waited);
}

void Results::rankLast(std::size_t url, Duration waited) {
  UrlResults& own = urls[url];
  ++unanswered;
  ++own.unanswered;
  latency.recordBehind(waited);
  own.latency.recordBehind(waited);
  if (own.base) scaled_.recordBehind(scaledToASecond(waited, *own.base));
}

void Results::countUnsent(std::size_t url, Duration waited) {
  ++unsent;
  ++urls[url].unsent;
  rankLast(url, waited);
}

bool Results::hasBaseTimes() const {
  return std::ranges::all_of(urls, [](const UrlResults& url) { return url.base.has_value(); });
}

std::optional<double> Results::slowdown(double fraction) const {
  if (!hasBaseTimes() || scaled_.count() == 0) return std::nullopt;
  return toSeconds(scaled_.percentile(fraction));
}

}  // namespace gort::load
