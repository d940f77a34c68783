#include <gort/internal/http_date.h>

#include <cstdint>
#include <ctime>
#include <string>

namespace gort::http::detail {

DateText formatDate(std::chrono::sys_seconds time) noexcept {
  constexpr std::string_view kDays = "SunMonTueWedThuFriSat";
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);

  DateText text{"Www, DD Mmm YYYY HH:MM:SS GMT"};
  const auto put = [&](std::size_t at, std::size_t digits, std::int64_t value) {
    for (; digits > 0; value /= 10) text[at + --digits] = static_cast<char>('0' + value % 10);
  };
  kDays.copy(text.data(), 3, std::size_t{3} * std::chrono::weekday(day).c_encoding());
  put(5, 2, static_cast<unsigned>(date.day()));
  kMonths.copy(&text[8], 3, std::size_t{3} * (static_cast<unsigned>(date.month()) - 1));
  put(12, 4, static_cast<int>(date.year()));
  put(17, 2, clock.hours().count());
  put(20, 2, clock.minutes().count());
  put(23, 2, clock.seconds().count());
  return text;
}

std::optional<std::chrono::sys_seconds> parseDate(std::string_view text) {
  using namespace std::chrono;
  const std::string terminated(text);
  for (const char* form :
       {"%a, %d %b %Y %H:%M:%S GMT", "%a, %d-%b-%y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"}) {
    std::tm parts{};
    if (::strptime(terminated.c_str(), form, &parts) != terminated.c_str() + text.size()) continue;
    const year_month_day date = year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
    if (!date.ok()) break;
    return sys_days(date) + hours(parts.tm_hour) + minutes(parts.tm_min) + seconds(parts.tm_sec);
  }
  return std::nullopt;
}

}  // namespace gort::http::detail
