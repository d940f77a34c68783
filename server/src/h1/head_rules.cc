#include "h1/head_rules.h"

#include <gort/internal/http_text.h>

#include <algorithm>

namespace gort::http::detail::h1 {
namespace {

Fault judgeTarget(const Message& message) noexcept {
  if (message.method == "CONNECT") return {501, "CONNECT is not supported: this is no proxy"};
  if (message.target.starts_with('/')) return {};
  if (message.target == "*" && message.method == "OPTIONS") return {};
  const std::string_view authority = authorityOf(message.target);
  if (!authority.empty() && authority[0] != ':' && isValidHost(authority)) return {};
  return {400, "the target is neither a path nor an http URL"};
}

Fault judgeCoding(std::string_view value, bool http10, bool repeated) noexcept {
  constexpr std::string_view kSeparators = ", \t";
  if (http10) return {400, "Transfer-Encoding is not allowed in HTTP/1.0"};
  const std::size_t last = value.find_last_of(kSeparators) + 1;  // npos + 1 is 0
  if (!equalsIgnoreCase(value.substr(last), "chunked")) {
    return {400, "Transfer-Encoding must end in chunked"};
  }
  if (repeated || value.find_first_not_of(kSeparators) < last) {
    return {501, "the only supported Transfer-Encoding is chunked"};
  }
  return {};
}

}  // namespace

HeadFacts judgeHead(const Message& message) noexcept {
  if (const Fault fault = judgeTarget(message)) return {fault};
  HeadFacts facts;
  int hosts = 0;
  int codings = 0;
  std::string_view lastCoding;
  bool close = false;
  bool keepAlive = !message.isHttp10();
  for (const auto& [name, value] : message.headers) {
    if (equalsIgnoreCase(name, "host")) {
      if (++hosts > 1) return {{400, "more than one Host header"}};
      if (!isValidHost(value)) return {{400, "the Host header is not a host and port"}};
    } else if (equalsIgnoreCase(name, "connection")) {
      close = close || listsOption(value, "close");
      keepAlive = keepAlive || listsOption(value, "keep-alive");
    } else if (equalsIgnoreCase(name, "transfer-encoding")) {
      ++codings;
      lastCoding = value;
    } else if (equalsIgnoreCase(name, "expect") && !message.isHttp10() && !value.empty()) {
      if (!equalsIgnoreCase(value, "100-continue")) {
        return {{417, "the only supported Expect is 100-continue"}};
      }
      facts.expectsContinue = true;
    }
  }
  if (hosts == 0 && !message.isHttp10()) return {{400, "the Host header is missing"}};
  if (codings > 0) facts.fault = judgeCoding(lastCoding, message.isHttp10(), codings > 1);
  facts.keepAlive = keepAlive && !close;
  return facts;
}

bool isRequestLine(std::string_view line) noexcept {
  const std::size_t first = line.find(' ');
  const std::size_t last = line.rfind(' ');
  return first != last && isToken(line.substr(0, first)) && line.substr(last).starts_with(" HTTP/");
}

}  // namespace gort::http::detail::h1
