#include "h1/head_rules.h"

#include <gort/internal/http_text.h>

#include <algorithm>

namespace gort::http::detail::h1 {
namespace {

constexpr AlnumAnd kHostChars("-._~%!$&'()*+,;=");
constexpr AlnumAnd kAddressChars(":.%-_~");

bool isValidHost(std::string_view host) noexcept {
  if (host.starts_with('[')) {
    const std::size_t size = kAddressChars.prefix(host.substr(1));
    if (size == 0 || !host.substr(1 + size).starts_with(']')) return false;
    host.remove_prefix(size + 2);
  } else {
    host.remove_prefix(kHostChars.prefix(host));
  }
  return host.empty() || (host[0] == ':' && std::all_of(host.begin() + 1, host.end(),
                                                        [](char c) { return isDigit(c); }));
}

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
  bool keepAlive = !message.http10;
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
    } else if (equalsIgnoreCase(name, "expect") && !message.http10 && !value.empty()) {
      if (!equalsIgnoreCase(value, "100-continue")) {
        return {{417, "the only supported Expect is 100-continue"}};
      }
      facts.expectsContinue = true;
    }
  }
  if (hosts == 0 && !message.http10) return {{400, "the Host header is missing"}};
  if (codings > 0) facts.fault = judgeCoding(lastCoding, message.http10, codings > 1);
  facts.keepAlive = keepAlive && !close;
  return facts;
}

Fault judgeUnknownMethod(std::string_view line) noexcept {
  const std::size_t first = line.find(' ');
  const std::size_t last = line.rfind(' ');
  if (first != last && isToken(line.substr(0, first)) && line.substr(last).starts_with(" HTTP/")) {
    return {501, "unknown method"};
  }
  return {400, "this is not an HTTP request line"};
}

}  // namespace gort::http::detail::h1
