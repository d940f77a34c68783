#include "params.h"

#include <cmath>
#include <string>

namespace gort::handlers {

double millisecondsParam(const http::Request& request) {
  constexpr auto kMaxMilliseconds = std::chrono::milliseconds(kLongestWait).count();
  constexpr double kDefaultMilliseconds = 10;
  const auto text = request.param("ms");
  if (!text) return kDefaultMilliseconds;
  const auto ms = toNumber<double>(*text);
  if (!ms || !std::isfinite(*ms) || std::signbit(*ms) || *ms > kMaxMilliseconds) {
    Argument{"ms", *text}.reject("a number from 0 to " + std::to_string(kMaxMilliseconds));
  }
  return *ms;
}

std::uint64_t countParam(const http::Request& request, std::string_view name,
                         std::uint64_t fallback, std::uint64_t max) {
  const auto text = request.param(name);
  return text ? Argument{name, *text}.count(0, max) : fallback;
}

bool switchParam(const http::Request& request, std::string_view name, bool fallback) {
  const auto text = request.param(name);
  return text ? Argument{name, *text}.flag() : fallback;
}

}  // namespace gort::handlers
