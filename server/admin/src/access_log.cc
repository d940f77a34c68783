#include "access_log.h"

#include <fcntl.h>
#include <gort/internal/http_date.h>
#include <gort/internal/http_text.h>
#include <gort/internal/json_text.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <memory_resource>
#include <new>
#include <system_error>

#include "wall_time.h"

namespace gort::admin {
namespace {

using Line = std::pmr::string;
using WallTime = std::chrono::system_clock::time_point;

constexpr std::size_t kAccessQueueBytes = std::size_t{4} << 20;
constexpr std::size_t kUsualLine = 1024;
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

void add(Line& line, const auto&... parts) { (line.append(parts), ...); }

void addNumber(Line& line, std::string_view before, auto... number) {
  char text[32];
  line.append(before).append(text, std::to_chars(text, std::end(text), number...).ptr);
}

void addText(Line& line, std::string_view text) {
  if (text.empty()) line.push_back('-');
  for (const char c : text.substr(0, kLongestField)) {
    if (needsEscape(c)) {
      add(line, "\\x");
      line.append(http::detail::hexDigits(c).data(), 2);
    } else {
      line.push_back(c);
    }
  }
  if (text.size() > kLongestField) add(line, "...");
}

// The combined format of Apache and nginx, then the time taken and the id.
void formatText(Line& line, const http::Access& access, WallTime now) {
  const auto date = http::detail::formatDate(std::chrono::floor<std::chrono::seconds>(now));
  const auto part = [&](std::size_t at, std::size_t size) {
    return std::string_view(&date[at], size);
  };
  addText(line, access.peer.host());
  add(line, " - - [", part(5, 2), "/", part(8, 3), "/", part(12, 4), ":", part(17, 8),
      " +0000] \"");
  addText(line, access.method);
  for (const std::string_view word : {access.target, access.version}) {
    line.push_back(' ');
    addText(line, word);
  }
  addNumber(line, "\" ", access.status);
  addNumber(line, " ", access.bytesSent);
  add(line, " \"");
  addText(line, headerIn(access, "referer"));
  add(line, "\" \"");
  addText(line, headerIn(access, "user-agent"));
  addNumber(line, "\" ", std::chrono::duration<double>(access.time).count(),
            std::chars_format::fixed, 6);
  add(line, access.cut ? " cut" : "", access.id.empty() ? "" : " id=", access.id, "\n");
}

void addMember(Line& line, std::string_view name, std::string_view text) {
  add(line, ",\"", name, "\":");
  if (text.size() > kLongestField) {
    add(line, quoteJson(std::string(text.substr(0, kLongestField)) + "..."));
  } else if (std::ranges::any_of(text, needsEscape)) {
    add(line, quoteJson(text));
  } else {
    add(line, "\"", text, "\"");
  }
}

void formatJson(Line& line, const http::Access& access, WallTime now) {
  const auto time = formatWallTime(now);
  add(line, R"({"time":")", std::string_view(time.data(), time.size()), "\"");
  addMember(line, "client", access.peer.host());
  addMember(line, "method", access.method);
  addMember(line, "target", access.target);
  addMember(line, "route", access.pattern);
  addMember(line, "version", access.version);
  addMember(line, "referer", headerIn(access, "referer"));
  addMember(line, "user_agent", headerIn(access, "user-agent"));
  addNumber(line, R"(,"status":)", access.status);
  addNumber(line, R"(,"bytes_in":)", access.bytesReceived);
  addNumber(line, R"(,"bytes_out":)", access.bytesSent);
  addNumber(line, R"(,"duration_ms":)",
            std::chrono::duration<double, std::milli>(access.time).count(),
            std::chars_format::fixed, 3);
  add(line, R"(,"cut":)", access.cut ? "true" : "false");
  addMember(line, "id", access.id);
  add(line, "}\n");
}

int openToAppend(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  // Not blocking, or a FIFO with no reader would hang the start.
  const int file =
      ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644);
  if (file >= 0) return file;
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          "cannot write the access log to " + http::detail::printable(path) +
                              (error == ENXIO ? ", which has no reader" : ""));
}

}  // namespace

AccessLog::AccessLog(const std::string& path, LogFormat format)
    : format_(format), file_(path), queue_(file_.descriptor, kAccessQueueBytes) {}

void AccessLog::write(const http::Access& access, WallTime now) noexcept {
  std::array<char, kUsualLine + 1> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  Line line(&memory);
  try {
    line.reserve(kUsualLine);
    (format_ == LogFormat::kJson ? formatJson : formatText)(line, access, now);
  } catch (const std::bad_alloc&) {
    return queue_.countDropped(1);
  }
  // Not preemptible, so that no held goroutine owns the queue's lock.
  blocking([&] { queue_.push({line.data(), line.size()}); });
}

AccessLog::File::File(const std::string& path) : descriptor(openToAppend(path)) {}

AccessLog::File::~File() {
  if (descriptor != STDOUT_FILENO) ::close(descriptor);
}

}  // namespace gort::admin
