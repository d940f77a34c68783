// The routes that show, set and delete cookies.
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <map>

#include "../encoding.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

/// Quoted if it must be. What no cookie can hold is refused, where Go would drop it.
std::string cookieValue(const std::string& value) {
  const auto isOdd = [](char c) { return c == ';' || c == '"' || http::detail::isControl(c); };
  if (std::ranges::any_of(value, isOdd)) {
    Argument{"a cookie's value", value}.reject("free of quotes, semicolons and control characters");
  }
  return value.find_first_of(" ,") == std::string::npos ? value : '"' + value + '"';
}

void setEach(const Call& call, std::string_view attributes, bool withValues) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : call.query.fields()) {
    if (!http::detail::isToken(name)) {
      Argument{"a cookie's name", name}.reject("letters, digits and !#$%&'*+-.^_`|~");
    }
    lines.push_back(name + '=' + (withValues ? cookieValue(value) : "") + "; Path=/; HttpOnly");
  }
  for (std::string& line : lines) call.response.header("Set-Cookie", line.append(attributes));
  call.response.status(302).header("Location", "/cookies");
}

}  // namespace

void cookies(const Call& call) {
  using http::detail::takeUntil;
  using http::detail::trimmed;
  std::map<std::string, std::string> sent;
  for (const auto& [header, list] : call.request.headers()) {
    if (!http::detail::equalsIgnoreCase(header, "Cookie")) continue;
    for (std::string_view rest = list; !rest.empty();) {
      std::string_view value = takeUntil(rest, ';');
      const std::string_view name = trimmed(takeUntil(value, '='));
      value = trimmed(value);
      if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
        value = value.substr(1, value.size() - 2);
      }
      if (!name.empty()) sent[textOrDataUrl(name)] = textOrDataUrl(value);
    }
  }
  JsonObject all;
  for (const auto& [name, value] : sent) all.push_back({name, value});
  call.sendJson({{"cookies", &all}});
}

void setCookies(const Call& call) { setEach(call, "", true); }

void deleteCookies(const Call& call) {
  setEach(call, "; Max-Age=0; Expires=Thu, 01 Jan 1970 00:00:00 GMT", false);
}

}  // namespace gort::handlers::httpbin
