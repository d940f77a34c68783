#include "selection.h"

#include <gort/internal/http_date.h>
#include <gort/internal/http_text.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

namespace gort::handlers {
namespace {

using http::detail::equalsIgnoreCase;

enum class Comparison : bool { kStrong, kWeak };

bool listsTag(std::string_view list, std::string_view tag, Comparison comparison) noexcept {
  const std::size_t at = list.find(tag);  // its quotes keep it from matching part of another
  if (at == std::string_view::npos) return list == "*";
  return comparison == Comparison::kWeak || !list.substr(0, at).ends_with("W/");
}

/// What the headers say of one version of a file. A field is empty if its header is absent.
struct Conditions {
  std::optional<bool> match;
  std::optional<bool> noneMatch;
  std::optional<std::string_view> modifiedSince;
  std::optional<std::string_view> unmodifiedSince;
  std::optional<std::string_view> ifRange;
  std::optional<std::string_view> range;
};

Conditions conditionsOf(const http::Request& request, std::string_view tag) noexcept {
  Conditions found;
  for (const http::Header& header : request.headers()) {
    const auto is = [&](std::string_view name) { return equalsIgnoreCase(header.name, name); };
    const auto addList = [&](std::optional<bool>& listed, Comparison comparison) {
      listed = listed.value_or(false) || listsTag(header.value, tag, comparison);
    };
    // These take one value, so two are as malformed as none.
    const auto addSingle = [&](std::optional<std::string_view>& value) {
      value = value ? std::string_view() : header.value;
    };
    if (is("If-Match")) addList(found.match, Comparison::kStrong);
    if (is("If-None-Match")) addList(found.noneMatch, Comparison::kWeak);
    if (is("If-Modified-Since")) addSingle(found.modifiedSince);
    if (is("If-Unmodified-Since")) addSingle(found.unmodifiedSince);
    if (is("If-Range")) addSingle(found.ifRange);
    if (is("Range")) addSingle(found.range);
  }
  return found;
}

/// Nothing for a date that is absent or malformed.
std::optional<bool> modifiedAfter(std::optional<std::string_view> date, const Validators& version) {
  const auto time =
      date && !version.lastModified.empty() ? http::detail::parseDate(*date) : std::nullopt;
  return time ? std::optional(version.modified > *time) : std::nullopt;
}

/// A number too large to hold is past the end of any file.
std::optional<std::uint64_t> position(std::string_view text) noexcept {
  std::uint64_t value = std::numeric_limits<std::uint64_t>::max();
  const char* end = text.data() + text.size();
  if (text.empty() || std::from_chars(text.data(), end, value).ptr != end) return std::nullopt;
  return value;
}

}  // namespace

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

std::string contentRange(const Selection& selection, std::uint64_t size) {
  const auto [status, offset, count] = selection;
  return (status == 416
              ? "bytes *"
              : "bytes " + std::to_string(offset) + '-' + std::to_string(offset + count - 1)) +
         '/' + std::to_string(size);
}

Selection selectBytes(const http::Request& request, const Validators& version, std::uint64_t size) {
  const Conditions asked = conditionsOf(request, version.etag);
  if (asked.match ? !*asked.match : modifiedAfter(asked.unmodifiedSince, version) == true) {
    return {.status = 412};
  }
  if (asked.noneMatch ? *asked.noneMatch : modifiedAfter(asked.modifiedSince, version) == false) {
    return {.status = 304};
  }
  const Selection whole{.count = size};
  if (!asked.range || request.method() != "GET") return whole;
  if (asked.ifRange && asked.ifRange != version.etag && asked.ifRange != version.lastModified) {
    return whole;
  }
  return selectRange(*asked.range, size).value_or(whole);
}

}  // namespace gort::handlers
