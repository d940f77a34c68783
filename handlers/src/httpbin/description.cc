#include "description.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>

#include "../encoding.h"
#include "content_writer.h"
#include "whereabouts.h"

namespace gort::handlers::httpbin {
namespace {

using http::detail::equalsIgnoreCase;
using http::detail::firstItem;

std::string canonicalName(std::string_view name) {
  std::string canonical;
  for (const char c : name) {
    const char lower = http::detail::toLower(c);
    const bool capital =
        (canonical.empty() || canonical.back() == '-') && lower >= 'a' && lower <= 'z';
    canonical += capital ? static_cast<char>(lower - 'a' + 'A') : lower;
  }
  return canonical;
}

/// The first item of the first of these headers that has one.
std::string_view forwarded(const http::Request& request,
                           std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string_view item = firstItem(request.header(name).value_or(""), ',');
    if (!item.empty()) return item;
  }
  return {};
}

}  // namespace

JsonLists listsOf(std::span<const http::Param> fields) {
  JsonLists lists;
  for (const auto& [name, value] : fields)
    lists[textOrDataUrl(name)].push_back(textOrDataUrl(value));
  return lists;
}

JsonLists headersOf(const http::Request& request) {
  JsonLists lists;
  for (const auto& [name, value] : request.headers()) {
    lists[canonicalName(name)].push_back(textOrDataUrl(value));
  }
  return lists;
}

std::string originOf(const http::Request& request) {
  const std::string_view claimed =
      forwarded(request, {"Fly-Client-IP", "CF-Connecting-IP", "Fastly-Client-IP", "True-Client-IP",
                          "X-Forwarded-For"});
  return claimed.empty() ? request.peer().host() : textOrDataUrl(claimed);
}

std::string siteOf(const http::Request& request) {
  const std::string_view claimed =
      forwarded(request, {"X-Forwarded-Proto", "X-Forwarded-Protocol"});
  const bool secure = claimed.empty()
                          ? request.secure() || request.header("X-Forwarded-Ssl") == "on"
                          : equalsIgnoreCase(claimed, "https");
  return (secure ? "https://" : "http://") + std::string(request.host());
}

std::string urlOf(const http::Request& request) {
  std::string_view target = request.target();
  if (!target.starts_with('/')) {  // a whole URL
    target.remove_prefix(
        std::min(target.find_first_of("/?", target.find("//") + 2), target.size()));
  }
  return siteOf(request).append(target);
}

std::string describe(const Call& call, const JsonObject& more) {
  const http::Request& request = call.request;
  const JsonLists args = listsOf(call.query.fields());
  const JsonLists sent = headersOf(request);
  const std::string origin = originOf(request);
  const std::string url = urlOf(request);
  // HEAD announces the length of the reply to GET.
  const std::string_view method = request.method() == "HEAD" ? "GET" : request.method();
  const Whereabouts where(request, call.site);
  JsonObject all{{"args", &args},
                 {"headers", &sent},
                 {"method", method},
                 {"origin", origin},
                 {"url", url},
                 {"server", &where.server()},
                 {"connection", &where.connection()}};
  all.insert(all.end(), more.begin(), more.end());
  return toJson(all, JsonLayout::kIndented);
}

// A long reply is made twice, first to learn its length, so that it is never whole in memory.
void sendDescription(const Call& call, const Content& content) {
  const std::string object =
      content.fault().empty() ? describe(call) : describe(call, {{"body_error", content.fault()}});
  const std::string_view body = call.request.body();
  std::uint64_t beforeLast = 0;
  const std::string last = writeWithContent(object, body, content, [&](std::string_view piece) {
    beforeLast += piece.size();
    return true;
  });
  if (beforeLast == 0) return call.send(kJsonType, last);

  call.response.header("Content-Type", kJsonType).contentLength(beforeLast + last.size());
  const auto write = [&](std::string_view piece) { return call.response.write(piece); };
  write(writeWithContent(object, body, content, write));
}

}  // namespace gort::handlers::httpbin
