#pragma once

#include <array>
#include <chrono>

namespace gort::admin {

/// As in RFC 3339: 2026-01-31T12:00:00.000Z. Takes no lock, unlike strftime.
inline std::array<char, 24> formatWallTime(std::chrono::system_clock::time_point at) noexcept {
  using namespace std::chrono;
  const auto day = floor<days>(at);
  const year_month_day date(day);
  const hh_mm_ss time(floor<milliseconds>(at - day));
  std::array<char, 24> text{};
  char* end = text.data();
  const auto add = [&end](long number, int digits, char after) {
    for (int i = digits; i-- > 0; number /= 10) end[i] = static_cast<char>('0' + number % 10);
    end += digits;
    *end++ = after;
  };
  add(static_cast<int>(date.year()), 4, '-');
  add(static_cast<unsigned>(date.month()), 2, '-');
  add(static_cast<unsigned>(date.day()), 2, 'T');
  add(time.hours().count(), 2, ':');
  add(time.minutes().count(), 2, ':');
  add(time.seconds().count(), 2, '.');
  add(time.subseconds().count(), 3, 'Z');
  return text;
}

}  // namespace gort::admin
