#include <gort/internal/argument.h>
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

namespace gort::http::detail {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};
constexpr Unit kNanosecondsIn[] = {{"ns", 1},   {"us", 1e3}, {"µs", 1e3}, {"μs", 1e3},
                                   {"ms", 1e6}, {"s", 1e9},  {"m", 60e9}, {"h", 3600e9}};
constexpr Unit kBytesIn[] = {{"", 1},         {"b", 1},       {"k", 0x1p10},  {"kb", 0x1p10},
                             {"kib", 0x1p10}, {"m", 0x1p20},  {"mb", 0x1p20}, {"mib", 0x1p20},
                             {"g", 0x1p30},   {"gb", 0x1p30}, {"gib", 0x1p30}};

/// Takes a number and its unit off `text`, and returns their product.
std::optional<double> takeQuantity(std::string_view& text, std::span<const Unit> units) noexcept {
  constexpr std::string_view kNumeric = "0123456789.";
  const std::size_t unitAt = std::min(text.find_first_not_of(kNumeric), text.size());
  const std::size_t end = std::min(text.find_first_of(kNumeric, unitAt), text.size());
  const auto number = toNumber<double>(text.substr(0, unitAt));
  const std::string_view given = trimmed(text.substr(unitAt, end - unitAt));
  text.remove_prefix(end);
  for (const auto& [name, factor] : units) {
    if (number && equalsIgnoreCase(name, given)) return *number * factor;
  }
  return std::nullopt;
}

std::string fromTo(std::uint64_t min, std::uint64_t max) {
  return " from " + std::to_string(min) + " to " + std::to_string(max);
}

}  // namespace

std::optional<double> toNanoseconds(std::string_view text) noexcept {
  if (const auto seconds = toNumber<double>(text)) return *seconds * 1e9;
  double sum = 0;
  do {
    const auto part = takeQuantity(text, kNanosecondsIn);
    if (!part) return std::nullopt;
    sum += *part;
  } while (!text.empty());
  return sum;
}

std::optional<double> toBytes(std::string_view text) noexcept {
  const auto bytes = takeQuantity(text, kBytesIn);
  return text.empty() ? bytes : std::nullopt;
}

void Argument::reject(std::string_view expected) const {
  constexpr std::size_t kLongestQuote = 40;
  throw Error(400, std::string(name) + " must be " + std::string(expected) + ", not \"" +
                       printable(text.substr(0, kLongestQuote)) +
                       (text.size() > kLongestQuote ? "...\"" : "\""));
}

std::uint64_t Argument::count(std::uint64_t min, std::uint64_t max) const {
  const auto number = toNumber<std::uint64_t>(text);
  if (!number || *number < min || *number > max) reject("a whole number" + fromTo(min, max));
  return *number;
}

std::uint64_t Argument::size(std::uint64_t min, std::uint64_t max) const {
  const double bytes = toBytes(text).value_or(-1);
  if (bytes != std::floor(bytes) || bytes < static_cast<double>(min) ||
      bytes > static_cast<double>(max)) {
    reject("a number of bytes" + fromTo(min, max));
  }
  return static_cast<std::uint64_t>(bytes);
}

std::chrono::nanoseconds Argument::duration(std::chrono::seconds max) const {
  const double time = toNanoseconds(text).value_or(-1);
  if (std::isnan(time) || time < 0 || time > static_cast<double>(max.count()) * 1e9) {
    reject("a time" + fromTo(0, max.count()) + "s, such as 1.5 or 250ms");
  }
  return std::chrono::nanoseconds(std::llround(time));
}

int Argument::status() const { return static_cast<int>(count(200, 599)); }

double Argument::fraction() const {
  const double number = toNumber<double>(text).value_or(-1);
  if (std::isnan(number) || number < 0 || number > 1) reject("a number from 0 to 1");
  return number;
}

bool Argument::flag() const {
  if (text == "1" || equalsIgnoreCase(text, "true")) return true;
  if (text == "0" || equalsIgnoreCase(text, "false")) return false;
  reject("0 or 1");
}

}  // namespace gort::http::detail
