// The routes that answer conditions and ranges.
#include <gort/internal/http_date.h>
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>

#include "../chance.h"
#include "../encoding.h"
#include "../reply.h"
#include "../selection.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

constexpr std::uint64_t kLongestAge = std::uint64_t{1} << 31;  // RFC 9111, section 1.2.2
constexpr std::size_t kMostRanges = 100;

/// The letters from a to z, over and over. False if the client wants no more. Waits.
bool writeLetters(http::Response& response, Selection part) {
  constexpr std::uint64_t kLetters = 26, kPiece = kLetters * 2048;
  std::string letters(std::min(part.count, kPiece), '\0');
  for (std::size_t i = 0; i < letters.size(); ++i) {
    letters[i] = static_cast<char>('a' + (part.offset + i) % kLetters);
  }
  for (; part.count > 0; part.count -= std::min(part.count, kPiece)) {
    if (!response.write(std::string_view(letters).substr(0, part.count))) return false;
  }
  return true;
}

/// Those that hold a byte, if the header is a list. Nothing if one is malformed, or if together
/// they are more than the whole.
std::optional<std::vector<Selection>> selectSeveral(std::string_view list, std::uint64_t size) {
  const auto commas = static_cast<std::size_t>(std::ranges::count(list, ','));
  if (commas == 0) return std::nullopt;
  if (commas >= kMostRanges) Argument{"Range", list}.reject("100 ranges at most");
  const std::string unit = std::string(http::detail::takeUntil(list, '=')) + '=';
  std::vector<Selection> parts;
  std::uint64_t sum = 0;
  while (!list.empty()) {
    const std::string_view item = http::detail::trimmed(http::detail::takeUntil(list, ','));
    const std::optional<Selection> part = selectRange(unit + std::string(item), size);
    if (!part || (sum += part->count) > size) return std::nullopt;
    if (part->status == 206) parts.push_back(*part);
  }
  return parts;
}

void sendSeveral(http::Response& response, std::span<const Selection> parts, std::uint64_t size) {
  const std::string boundary = hexadecimal(uniqueBytes(16));
  response.status(206).header("Content-Type", "multipart/byteranges; boundary=" + boundary);
  for (const Selection& part : parts) {
    response.write("--" + boundary + "\r\nContent-Range: " + contentRange(part, size) +
                   "\r\nContent-Type: " + std::string(kTextType) + "\r\n\r\n");
    if (!writeLetters(response, part) || !response.write("\r\n")) return;
  }
  response.write("--" + boundary + "--\r\n");
}

}  // namespace

void cache(const Call& call) {
  if (call.request.header("If-Modified-Since") || call.request.header("If-None-Match")) {
    call.response.status(304);
    return;
  }
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  call.response.header("Last-Modified", http::detail::formatDate(now).data())
      .header("ETag", '"' + std::to_string(now.time_since_epoch().count()) + '"');
  get(call);
}

void cacheFor(const Call& call) {
  const std::uint64_t seconds = call.tail("the N of /cache/N").count(0, kLongestAge);
  call.response.header("Cache-Control", "public, max-age=" + std::to_string(seconds));
  get(call);
}

void etag(const Call& call) {
  const Argument given = call.tail("the tag of /etag/TAG");
  const auto isOdd = [](char c) { return c == '"' || http::detail::isControl(c); };
  if (given.text.empty() || std::ranges::any_of(given.text, isOdd)) {
    given.reject("text without quotes or control characters");
  }
  const std::string tag = '"' + std::string(given.text) + '"';
  const int status = selectBytes(call.request, {.etag = tag}, 0).status;
  call.response.header("ETag", tag);
  if (status == 304 || status == 412) {
    call.response.status(status);
  } else {
    get(call);
  }
}

void range(const Call& call) {
  const std::uint64_t size = call.tail("the N of /range/N").size(1, kLargestPayload);
  const auto wait = call.query.get("duration", "0").duration();
  const std::string tag = "\"range" + std::to_string(size) + '"';
  Selection part = selectBytes(call.request, {.etag = tag}, size);
  const bool mayBeList = part.status == 200 && call.request.header("If-Range").value_or(tag) == tag;
  const auto several =
      mayBeList ? selectSeveral(call.request.header("Range").value_or(""), size) : std::nullopt;
  if (wait.count() > 0 && !call.response.sleep(wait)) return abandon(call.response);

  http::Response& response = call.response.header("ETag", tag).header("Accept-Ranges", "bytes");
  if (several && several->size() > 1) return sendSeveral(response, *several, size);
  if (several) part = several->empty() ? Selection{.status = 416} : several->front();
  response.status(part.status);
  if (part.status == 206 || part.status == 416) {
    response.header("Content-Range", contentRange(part, size));
  }
  if (part.count == 0) return;
  writeLetters(response.header("Content-Type", kTextType).contentLength(part.count), part);
}

}  // namespace gort::handlers::httpbin
