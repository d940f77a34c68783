#include "access_log.h"

#include <fcntl.h>
#include <gort/internal/http_date.h>
#include <gort/internal/http_text.h>
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <stdexcept>

namespace gort::app {
namespace {

using Line = fmt::basic_memory_buffer<char, 1024>;
using WallTime = std::chrono::system_clock::time_point;

constexpr std::size_t kAccessQueueBytes = std::size_t{4} << 20;
constexpr std::size_t kLongestField = std::size_t{8} << 10;

std::string_view headerIn(const http::Access& access, std::string_view name) noexcept {
  for (const http::Header& header : access.headers) {
    if (http::detail::equalsIgnoreCase(header.name, name)) return header.value;
  }
  return {};
}

bool needsEscape(char c) noexcept {
  return http::detail::isControl(c) || !http::detail::isAscii(c) || c == '"' || c == '\\';
}

void add(Line& line, std::string_view text) { line.append(text); }

void addText(Line& line, std::string_view text) {
  if (text.empty()) line.push_back('-');
  for (const char c : text.substr(0, kLongestField)) {
    if (needsEscape(c)) {
      add(line, "\\x");
      line.append(http::detail::hexDigits(c));
    } else {
      line.push_back(c);
    }
  }
  if (text.size() > kLongestField) add(line, "...");
}

// The combined format of Apache and nginx, then the time taken.
void formatText(Line& line, const http::Access& access, WallTime now) {
  const auto date = http::detail::formatDate(std::chrono::floor<std::chrono::seconds>(now));
  const auto part = [&](std::size_t at, std::size_t size) {
    return std::string_view(&date[at], size);
  };
  addText(line, access.peer.host());
  fmt::format_to(fmt::appender(line), " - - [{}/{}/{}:{} +0000] \"", part(5, 2), part(8, 3),
                 part(12, 4), part(17, 8));
  addText(line, access.method);
  for (const std::string_view word : {access.target, access.version}) {
    line.push_back(' ');
    addText(line, word);
  }
  fmt::format_to(fmt::appender(line), "\" {} {} \"", access.status, access.bytesSent);
  addText(line, headerIn(access, "referer"));
  add(line, "\" \"");
  addText(line, headerIn(access, "user-agent"));
  fmt::format_to(fmt::appender(line), "\" {:.6f}{}\n",
                 std::chrono::duration<double>(access.time).count(), access.cut ? " cut" : "");
}

void addMember(Line& line, std::string_view name, std::string_view text) {
  fmt::format_to(fmt::appender(line), ",\"{}\":", name);
  if (text.size() > kLongestField) {
    add(line, quoteJson(std::string(text.substr(0, kLongestField)) + "..."));
  } else if (std::ranges::any_of(text, needsEscape)) {
    add(line, quoteJson(text));
  } else {
    fmt::format_to(fmt::appender(line), "\"{}\"", text);
  }
}

void formatJson(Line& line, const http::Access& access, WallTime now) {
  using namespace std::chrono;
  const auto day = floor<days>(now);
  const year_month_day date(day);
  const hh_mm_ss time(floor<milliseconds>(now - day));
  fmt::format_to(fmt::appender(line), R"({{"time":"{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z")",
                 static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                 static_cast<unsigned>(date.day()), time.hours().count(), time.minutes().count(),
                 time.seconds().count(), time.subseconds().count());
  addMember(line, "client", access.peer.host());
  addMember(line, "method", access.method);
  addMember(line, "target", access.target);
  addMember(line, "route", access.pattern);
  addMember(line, "version", access.version);
  addMember(line, "referer", headerIn(access, "referer"));
  addMember(line, "user_agent", headerIn(access, "user-agent"));
  fmt::format_to(fmt::appender(line),
                 R"(,"status":{},"bytes_in":{},"bytes_out":{},"duration_ms":{:.3f},"cut":{}}})"
                 "\n",
                 access.status, access.bytesReceived, access.bytesSent,
                 duration<double, std::milli>(access.time).count(), access.cut);
}

}  // namespace

AccessLog::AccessLog(int descriptor, LogFormat format)
    : format_(format), queue_(descriptor, kAccessQueueBytes) {}

void AccessLog::write(const http::Access& access, WallTime now) noexcept {
  Line line;
  try {
    (format_ == LogFormat::kJson ? formatJson : formatText)(line, access, now);
  } catch (const std::bad_alloc&) {
    return queue_.countDropped(1);
  }
  // Not preemptible, so that no held goroutine owns the queue's lock.
  blocking([&] { queue_.push({line.data(), line.size()}); });
}

int openAccessLog(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  // Not blocking, or a FIFO with no reader would hang the start.
  const int file =
      ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644);
  if (file >= 0) return file;
  const std::string cause =
      errno == ENXIO ? "it has no reader" : std::generic_category().message(errno);
  throw std::runtime_error("cannot write to " + path + " (--access-log): " + cause);
}

}  // namespace gort::app
