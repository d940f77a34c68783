#include "params.h"

#include <charconv>
#include <cmath>
#include <optional>
#include <string>

namespace gort::handlers {
namespace {

constexpr int kMaxMilliseconds = 600'000;
constexpr double kDefaultMilliseconds = 10;

template <class Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace

void rejectParam(std::string_view name, std::string_view value, std::string_view expected) {
  constexpr std::size_t kLongestQuote = 40;
  throw http::Error(400, std::string(name) + " must be " + std::string(expected) + ", not \"" +
                             std::string(value.substr(0, kLongestQuote)) +
                             (value.size() > kLongestQuote ? "...\"" : "\""));
}

double millisecondsParam(const http::Request& request) {
  const auto text = request.param("ms");
  if (!text) return kDefaultMilliseconds;
  const auto ms = parse<double>(*text);
  if (!ms || !std::isfinite(*ms) || std::signbit(*ms) || *ms > kMaxMilliseconds) {
    rejectParam("ms", *text, "a number from 0 to " + std::to_string(kMaxMilliseconds));
  }
  return *ms;
}

std::uint64_t countParam(const http::Request& request, std::string_view name,
                         std::uint64_t fallback, std::uint64_t max) {
  const auto text = request.param(name);
  if (!text) return fallback;
  const auto count = parse<std::uint64_t>(*text);
  if (!count || *count > max) {
    rejectParam(name, *text, "a whole number from 0 to " + std::to_string(max));
  }
  return *count;
}

bool switchParam(const http::Request& request, std::string_view name, bool fallback) {
  const auto text = request.param(name);
  if (!text) return fallback;
  if (text == "1" || text == "true") return true;
  if (text == "0" || text == "false") return false;
  rejectParam(name, *text, "0 or 1");
}

}  // namespace gort::handlers
