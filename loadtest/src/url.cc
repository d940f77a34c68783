#include "url.h"

#include <curl/curl.h>
#include <strings.h>

#include <memory>
#include <stdexcept>
#include <string_view>

namespace gort::load {
namespace {

/// Without the white space and quotes around it, and the backslashes that keep curl from taking
/// brackets for a pattern.
std::string asMeant(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n", kBrackets = "[]{}";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  if (text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    text = text.substr(1, text.size() - 2);
  }
  std::string meant;
  for (const char c : text) {
    if (meant.ends_with('\\') && kBrackets.find(c) != kBrackets.npos) meant.pop_back();
    meant += c;
  }
  return meant;
}

/// As a browser does for a query.
std::string withOddBytesEscaped(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    if (c > ' ' && c < 0x7f && c != '"' && c != '<' && c != '>') {
      escaped += static_cast<char>(c);
    } else {
      escaped += {'%', "0123456789ABCDEF"[c >> 4], "0123456789ABCDEF"[c & 15]};
    }
  }
  return escaped;
}

/// Empty if there is no such part.
std::string partOf(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

}  // namespace

Url parseUrl(const std::string& text) {
  const auto bad = [&](const std::string& cause) {
    return std::invalid_argument("bad URL '" + withOddBytesEscaped(text) + "': " + cause);
  };
  std::string full = asMeant(text);
  if (full.find("://") >= full.find_first_of("/?#")) full.insert(0, "http://");
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  CURLU* parts = parsed.get();
  const CURLUcode error = curl_url_set(parts, CURLUPART_URL, full.c_str(),
                                       CURLU_ALLOW_SPACE | CURLU_NON_SUPPORT_SCHEME);
  if (error != CURLUE_OK) throw bad(curl_url_strerror(error));

  const std::string scheme = partOf(parts, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") throw bad("only http:// and https:// are supported");
  Url url{.secure = scheme == "https",
          .port = partOf(parts, CURLUPART_PORT, CURLU_DEFAULT_PORT),
          .authority = partOf(parts, CURLUPART_HOST, CURLU_PUNYCODE),
          .path = withOddBytesEscaped(partOf(parts, CURLUPART_PATH))};
  if (url.authority.empty()) throw bad("its host is no name that DNS could hold");
  if (url.port == "0") throw bad("the port must be from 1 to 65535");
  url.host =
      url.authority[0] == '[' ? url.authority.substr(1, url.authority.size() - 2) : url.authority;
  if (url.port != (url.secure ? "443" : "80")) url.authority += ':' + url.port;
  const bool hasQuery = full.find('?') < full.find('#');
  url.target =
      url.path + (hasQuery ? '?' + withOddBytesEscaped(partOf(parts, CURLUPART_QUERY)) : "");
  url.credentials = partOf(parts, CURLUPART_USER, CURLU_URLDECODE) + ':' +
                    partOf(parts, CURLUPART_PASSWORD, CURLU_URLDECODE);
  if (url.credentials == ":") url.credentials.clear();
  return url;
}

bool sameServer(const Url& one, const Url& other) {
  return ::strcasecmp(one.site().c_str(), other.site().c_str()) == 0;
}

}  // namespace gort::load
