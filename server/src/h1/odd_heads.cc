// RequestParser, for a head that llhttp refuses: mends what people really send, and names the fault
// of the rest.
#include <gort/internal/http_text.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "h1/request_parser.h"

namespace gort::http::detail::h1 {
namespace {

std::size_t countBareLineFeeds(std::string_view text) noexcept {
  std::size_t count = 0;
  for (std::size_t i = 1; i < text.size(); ++i) count += text[i] == '\n' && text[i - 1] != '\r';
  return count;
}

// llhttp takes only spaces after a Content-Length.
void untabLineEnds(std::span<char> head) noexcept {
  bool trailing = false;
  for (auto c = head.rbegin(); c != head.rend(); ++c) {
    trailing = isLineEnd(*c) || (trailing && isBlank(*c));
    if (trailing && *c == '\t') *c = ' ';
  }
}

// llhttp's error points at the byte that it refuses, or for some errors just past it, where there
// may be any byte or none. Parsing the text before that place again tells which.
std::size_t acceptedSize(std::string_view method, std::string_view beforeError) noexcept {
  static constexpr llhttp_settings_t kNoCallbacks{};
  llhttp_t again;
  llhttp_init(&again, HTTP_REQUEST, &kNoCallbacks);
  llhttp_set_lenient_version(&again, 1);
  if (!method.empty()) llhttp_execute(&again, method.data(), method.size());
  const bool accepted = llhttp_execute(&again, beforeError.data(), beforeError.size()) == HPE_OK;
  return beforeError.size() - (accepted ? 0 : 1);
}

}  // namespace

RequestParser::Step RequestParser::explainHeadError() {
  if (fault_) return refuse(fault_);
  if (*at(begin_) == kTlsHandshake) {
    return refuse({400, "this is a TLS handshake, but the port speaks plain HTTP"});
  }
  const std::size_t from = begin_ + ownMethod_;
  const std::size_t where =
      from + acceptedSize(ownMethod_ > 0 ? kStandIn : "", {at(from), llhttp_.error_pos});
  if (!lineDone_) {
    unknownMethod_ = llhttp_.error == HPE_INVALID_METHOD ||
                     std::string_view(llhttp_.reason).starts_with("Invalid method");
    // HTTP/2 and HTTP/3 have no minor version.
    if (!unknownMethod_ && llhttp_.http_major > 1) return refuse(kOtherVersion);
    if (unknownMethod_ || !isAscii(*at(where))) {
      phase_ = Phase::kOddLine;
      parsed_ = begin_;
      return parseOddLine();
    }
  }
  const std::string_view seen(at(begin_), where + 1 - begin_);
  const bool tabInLength = llhttp_.error == HPE_INVALID_CONTENT_LENGTH && seen.ends_with('\t');
  if (!mended_ && (tabInLength || countBareLineFeeds(seen) > 0)) {
    phase_ = Phase::kOddHead;
    parsed_ = begin_;
    return parseOddHead();
  }
  if (seen.find("\n ") != std::string_view::npos || seen.find("\n\t") != std::string_view::npos) {
    return refuse({400, "a header line is folded, or starts with white space"});
  }
  // RFC 9112 allows `chunked,`, but llhttp only in the mode that also allows `chunked, gzip`.
  if (llhttp_.error == HPE_INVALID_TRANSFER_ENCODING && seen.ends_with(',')) {
    return refuse({400, "Transfer-Encoding must end in chunked, with not even a comma after it"});
  }
  refusal_ = {400, std::string("malformed request: ") + llhttp_.reason};
  return Step::kRefused;
}

RequestParser::Step RequestParser::parseOddLine() {
  const std::size_t end = headEndLimit();
  parsed_ = offsetOf(std::find_if(at(parsed_), at(end), isControl));
  if (parsed_ == end) {
    if (end - begin_ < maxHeader_) return Step::kNeedHead;
    return refuseOverLimit(414, "the request line", maxHeader_);
  }
  const std::string_view line(at(begin_), parsed_ - begin_);
  if (unknownMethod_ && ownMethod_ == 0) {
    if (!isRequestLine(line)) return refuse({400, "this is not an HTTP request line"});
    ownMethod_ = line.find(' ');
  } else if (std::ranges::all_of(line, isAscii)) {
    return refuse({400, "malformed request line"});  // parsing it again would never end
  } else {
    encodeRawBytes(parsed_);
  }
  startHead();
  return parseHead();
}

// curl sends a query's UTF-8 as it is, which llhttp refuses.
void RequestParser::encodeRawBytes(std::size_t lineEnd) {
  const auto raw = std::count_if(at(begin_), at(lineEnd), [](char c) { return !isAscii(c); });
  char* out = widen(lineEnd, 2 * static_cast<std::size_t>(raw));
  for (const char* in = at(lineEnd); in != out;) {
    const char c = *--in;
    if (isAscii(c)) {
      *--out = c;
    } else {
      const auto digits = hexDigits(c);
      *--out = digits[1];
      *--out = digits[0];
      *--out = '%';
    }
  }
}

// A terminal ends lines with LF alone. Within a head of CRLFs, though, a proxy may have taken an LF
// for part of a value, so the lines must agree. Only the empty line may differ, as it does after
// `echo -e`, and then no further request is read.
RequestParser::Step RequestParser::parseOddHead() {
  const std::string_view input(at(begin_), headEndLimit() - begin_);
  const auto endsHead = [&](std::size_t size) {
    return input.substr(0, size).ends_with("\n\n") || input.substr(0, size).ends_with("\n\r\n");
  };
  std::size_t size = parsed_ - begin_;
  while (size < input.size() && !endsHead(size)) ++size;
  parsed_ = begin_ + size;
  if (!endsHead(size)) {
    if (size < maxHeader_) return Step::kNeedHead;
    return refuseOverLimit(431, "the request's head", maxHeader_);
  }
  const bool endsBare = input[size - 2] == '\n';
  const std::string_view lines = input.substr(0, size - (endsBare ? 1 : 2));
  const std::size_t bare = countBareLineFeeds(lines);
  if (bare > 0 && std::cmp_not_equal(bare, std::count(lines.begin(), lines.end(), '\n'))) {
    return refuse({400, "some lines of the head end in CRLF, and others in LF alone"});
  }
  mustClose_ = endsBare != (bare > 0);
  mended_ = true;
  untabLineEnds({at(begin_), size});
  insertCarriageReturns(parsed_);
  startHead();
  return parseHead();
}

void RequestParser::insertCarriageReturns(std::size_t headEnd) {
  char* out = widen(headEnd, countBareLineFeeds({at(begin_), headEnd - begin_}));
  for (const char* in = at(headEnd); in != out;) {
    const char c = *--in;
    *--out = c;
    if (c == '\n' && in[-1] != '\r') *--out = '\r';
  }
}

char* RequestParser::widen(std::size_t offset, std::size_t extra) {
  message_.method = message_.target = {};
  input_.makeRoom(extra);
  std::memmove(at(offset + extra), at(offset), input_.size() - offset);
  input_.resize(input_.size() + extra);
  return at(offset + extra);
}

}  // namespace gort::http::detail::h1
