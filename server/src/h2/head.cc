#include "h2/head.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <charconv>

#include "carrier.h"

namespace gort::http::detail::h2 {
namespace {

using namespace std::string_view_literals;

std::string_view viewOf(const auto& buffer) noexcept { return {buffer.data(), buffer.size()}; }

void appendTarget(HeadText& text, std::string_view path) {
  if (std::ranges::all_of(path, isAscii)) return text.append(path);
  for (const char c : path) {
    text.push(isAscii(c) ? c : '%');
    if (!isAscii(c)) text.append(hexDigits(c));
  }
}

}  // namespace

void HeadWriter::add(std::string_view name, std::string_view value) {
  size_ += name.size() + value.size() + 4;
  if (size_ > limit_ && status_ == 0) status_ = name == ":path" ? 414 : 431;
  if (size_ > limit_) return;
  value = trimmed(value);
  if (name == ":method"sv) {
    method_.append(value);
  } else if (name == ":path"sv) {
    path_.append(value);
  } else if (name == ":authority"sv || (name == "host"sv && !method_.empty())) {
    if (authority_.empty()) return authority_.append(value);
    if (!equalsIgnoreCase(viewOf(authority_), value)) status_ = 400;
  } else if (name == "cookie"sv && !method_.empty()) {
    if (!cookies_.empty()) cookies_.append("; "sv);  // RFC 9113, section 8.2.3
    cookies_.append(value);
  } else if (!name.starts_with(':')) {
    appendField(fields_, name, value);
  }
}

int HeadWriter::finishHead(HeadText& text) {
  text.append(viewOf(method_));
  text.push(' ');
  appendTarget(text, viewOf(path_));
  text.append(" HTTP/2.0\r\n"sv);
  appendField(text, "host", viewOf(authority_));
  text.append(fields());
  if (!cookies_.empty()) appendField(text, "cookie", viewOf(cookies_));
  text.append("\r\n"sv);
  return status_;
}

void HeadWriter::clear() noexcept {
  size_ = status_ = 0;
  method_.reset();
  path_.reset();
  authority_.reset();
  cookies_.reset();
  fields_.reset();
}

Refusal Head::read(const HeadText& text, int status, bool hasBody, std::size_t limit) {
  std::string_view rest = viewOf(text);
  message_.method = takeUntil(rest, ' ');
  message_.target = takeUntil(rest, ' ');
  takeUntil(rest, '\n');
  if (status == 400) return {400, "the Host header differs from :authority"};
  if (status == 414) return overLimit(414, "the request's path", limit);
  if (status == 431) return overLimit(431, "the request's head", limit);
  if (status != 0) return {status, "out of memory for the request's headers"};
  if (message_.method == "CONNECT") return {501, "CONNECT is not supported: this is no proxy"};
  if (!message_.target.starts_with('/') && message_.target != "*") {
    return {400, "the request's :path does not start with a slash"};
  }
  if (!findPath(message_, decodedPath_)) return {400, "the path has a broken percent escape"};
  listFields(rest, headers_);
  memory_.raiseTo(text.footprint() + headers_.footprint() + decodedPath_.footprint());
  message_.head = viewOf(text);
  message_.headers = {headers_.data(), headers_.size()};
  return readHeaders(hasBody);
}

Refusal Head::readHeaders(bool hasBody) {
  if (!isValidHost(message_.headers.front().value)) {
    return {400, "the request's :authority is not a host and port"};
  }
  if (!hasBody) message_.length = 0;
  for (const auto& [name, value] : message_.headers) {
    if (name == "content-length") {
      std::from_chars(value.begin(), value.end(), message_.length.emplace());
    } else if (name == "expect" && !value.empty()) {
      expectsContinue_ = equalsIgnoreCase(value, "100-continue");
      if (!expectsContinue_) return {417, "the only supported Expect is 100-continue"};
    }
  }
  return {};
}

}  // namespace gort::http::detail::h2
