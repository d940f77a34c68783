#include "selection.h"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <limits>
#include <optional>
#include <string>

namespace gort::handlers {
namespace {

bool equalsIgnoreCase(std::string_view a, std::string_view b) noexcept {
  return a.size() == b.size() && ::strncasecmp(a.data(), b.data(), a.size()) == 0;
}

std::optional<std::time_t> dateIn(const http::Request& request, std::string_view name) {
  const auto value = request.header(name);
  if (!value) return std::nullopt;
  const std::string text(*value);
  for (const char* form :
       {"%a, %d %b %Y %H:%M:%S GMT", "%a, %d-%b-%y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"}) {
    std::tm parts{};
    const char* end = ::strptime(text.c_str(), form, &parts);
    if (end != nullptr && *end == '\0') return ::timegm(&parts);
  }
  return std::nullopt;
}

enum class Comparison : bool { kStrong, kWeak };

/// Whether any header of that name lists the tag; nothing if there is none.
std::optional<bool> listsTag(const http::Request& request, std::string_view name,
                             std::string_view tag, Comparison comparison) {
  std::optional<bool> listed;
  for (const auto& [field, value] : request.headers()) {
    if (!equalsIgnoreCase(field, name)) continue;
    const std::size_t at = value.find(tag);  // its quotes keep it from matching part of another
    const bool found = at != std::string_view::npos &&
                       (comparison == Comparison::kWeak || !value.substr(0, at).ends_with("W/"));
    listed = listed.value_or(false) || found || value == "*";
  }
  return listed;
}

bool hasChanged(const http::Request& request, const FileVersion& version) {
  const auto listed = listsTag(request, "If-Match", version.etag(), Comparison::kStrong);
  if (listed) return !*listed;
  const auto since = dateIn(request, "If-Unmodified-Since");
  return since && version.modified() > *since;
}

bool isCached(const http::Request& request, const FileVersion& version) {
  const auto listed = listsTag(request, "If-None-Match", version.etag(), Comparison::kWeak);
  if (listed) return *listed;
  const auto since = dateIn(request, "If-Modified-Since");
  return since && version.modified() <= *since;
}

/// A number too large to hold is past the end of any file.
std::optional<std::uint64_t> position(std::string_view text) noexcept {
  std::uint64_t value = std::numeric_limits<std::uint64_t>::max();
  const char* end = text.data() + text.size();
  if (text.empty() || std::from_chars(text.data(), end, value).ptr != end) return std::nullopt;
  return value;
}

std::optional<Selection> selectRange(std::string_view range, std::uint64_t size) noexcept {
  constexpr std::string_view kUnit = "bytes=";
  constexpr Selection kUnsatisfiable{.status = 416};
  if (!equalsIgnoreCase(range.substr(0, kUnit.size()), kUnit)) return std::nullopt;
  range.remove_prefix(std::min(range.find_first_not_of(' ', kUnit.size()), range.size()));
  const std::size_t dash = range.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto first = position(range.substr(0, dash));
  const auto last = range.size() == dash + 1 && first ? std::numeric_limits<std::uint64_t>::max()
                                                      : position(range.substr(dash + 1));
  if (!last) return std::nullopt;
  if (dash == 0) {  // the last so many bytes
    if (*last == 0) return kUnsatisfiable;
    if (size == 0) return std::nullopt;
    const std::uint64_t count = std::min(*last, size);
    return Selection{206, size - count, count};
  }
  if (!first || *last < *first) return std::nullopt;
  if (*first >= size) return kUnsatisfiable;
  return Selection{206, *first, std::min(*last, size - 1) - *first + 1};
}

}  // namespace

Selection selectBytes(const http::Request& request, const FileVersion& version,
                      std::uint64_t size) {
  if (hasChanged(request, version)) return {.status = 412};
  if (isCached(request, version)) return {.status = 304};
  const Selection whole{.count = size};
  const auto range = request.header("Range");
  if (!range || request.method() != "GET") return whole;
  const auto held = request.header("If-Range");
  if (held && *held != version.etag() && *held != version.lastModified()) return whole;
  return selectRange(*range, size).value_or(whole);
}

}  // namespace gort::handlers
