// A JSON body is checked and then quoted as it came. Not chosen: parsing it into a tree and writing
// that, which rounds numbers, takes many times the body's memory, and recurses on a small stack.
#include "description.h"

#include <gort/internal/http_text.h>

#include <algorithm>

#include "../encoding.h"
#include "../split.h"
#include "multipart.h"

namespace gort::handlers::httpbin {
namespace {

using http::detail::equalsIgnoreCase;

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

struct Content {
  std::string data;
  JsonLists files;
  JsonLists form;
  std::string_view json = "null";
};

std::string_view checkedJson(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (const auto fault = findJsonFault(text))
    throw http::Error(400, "the body is not JSON: " + *fault);
  return trimmed(text);
}

Content contentOf(const http::Request& request) {
  const std::string_view body = request.body();
  if (body.empty()) return {};
  const std::string_view contentType = request.header("Content-Type").value_or("");
  const std::string_view type = firstItem(contentType, ';');
  const auto is = [type](std::string_view name) { return equalsIgnoreCase(type, name); };

  Content content;
  bool text = isUtf8(body);
  if (is("multipart/form-data")) {
    for (const Part& part : parseMultipart(contentType, body)) {
      JsonLists& lists = part.isFile ? content.files : content.form;
      lists[textOrDataUrl(part.name)].push_back(textOrDataUrl(part.content));
    }
  } else if (text && is("application/x-www-form-urlencoded")) {
    content.form = listsOf(Form(body).fields());
  } else if (text && is("application/json")) {
    content.json = checkedJson(body);
  } else if (!is("text/plain") && !is("text/html")) {
    text = false;
  }
  // A comma would end the URL's type early.
  content.data = text ? std::string(body) : dataUrl(body, firstItem(type, ','));
  return content;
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

std::string describe(const Call& call, Body body) {
  const http::Request& request = call.request;
  const JsonLists args = listsOf(call.query.fields());
  const JsonLists sent = headersOf(request);
  const std::string origin = originOf(request);
  const std::string url = urlOf(request);
  // HEAD announces the length of the reply to GET.
  const std::string_view method = request.method() == "HEAD" ? "GET" : request.method();
  std::vector<JsonField> fields = {
      {"args", &args}, {"headers", &sent}, {"method", method}, {"origin", origin}, {"url", url}};
  if (body == Body::kLeaveOut) return toJson(fields, JsonLayout::kIndented);

  const Content content = contentOf(request);
  fields.insert(fields.end(),
                {{"data", content.data}, {"files", &content.files}, {"form", &content.form}});
  std::string json = toJson(fields, JsonLayout::kIndented);
  appendJsonField(json, "json", content.json);
  return json;
}

}  // namespace gort::handlers::httpbin
