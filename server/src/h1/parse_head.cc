// RequestParser, from a request's first byte to the end of its head.
#include <gort/internal/http_text.h>

#include <new>

#include "h1/request_parser.h"

namespace gort::http::detail::h1 {
namespace {

// llhttp reports a span in pieces when the input is cut, and the pieces are adjacent.
void extend(std::string_view& view, const char* piece, std::size_t size) noexcept {
  const char* from = view.empty() ? piece : view.data();
  view = {from, static_cast<std::size_t>(piece + size - from)};
}

}  // namespace

struct RequestParser::HeadCallbacks : Callbacks {
  static int onMethod(llhttp_t* llhttp, const char* piece, std::size_t size) noexcept {
    if (self(llhttp).ownMethod_ == 0) extend(self(llhttp).message_.method, piece, size);
    return HPE_OK;
  }

  static int onTarget(llhttp_t* llhttp, const char* piece, std::size_t size) noexcept {
    RequestParser& parser = self(llhttp);
    extend(parser.message_.target, piece, size);
    // An HTTP/0.9 client sends nothing after this line, while llhttp would wait for headers.
    const char* after = piece + size;
    if (after == parser.at(parser.headEndLimit()) || !isLineEnd(*after)) return HPE_OK;
    parser.fault_ = {400, "the request line has no HTTP version; use HTTP/1.1"};
    return HPE_USER;
  }

  static int onVersionEnd(llhttp_t* llhttp) noexcept {
    RequestParser& parser = self(llhttp);
    const char* protocol = parser.message_.target.data() + parser.message_.target.size();
    while (*protocol == ' ') ++protocol;
    if (*protocol != 'H') {
      parser.fault_ = {400, "the protocol is not HTTP"};  // llhttp also takes RTSP and ICE
    } else if (llhttp->http_major != 1 || llhttp->http_minor > 1) {
      parser.fault_ = kOtherVersion;
    }
    parser.lineDone_ = true;
    return parser.fault_ ? -1 : HPE_OK;
  }

  static int onName(llhttp_t* llhttp, const char* piece, std::size_t size) noexcept {
    auto& headers = self(llhttp).headers_;
    if (!headers.empty() && headers.back().name.data() + headers.back().name.size() == piece) {
      extend(headers.back().name, piece, size);
      return HPE_OK;
    }
    try {
      headers.push({{piece, size}, {}});
    } catch (const std::bad_alloc&) {
      self(llhttp).fault_ = {503, "out of memory for the request's headers"};
      return HPE_USER;
    }
    return HPE_OK;
  }

  static int onValue(llhttp_t* llhttp, const char* piece, std::size_t size) noexcept {
    extend(self(llhttp).headers_.back().value, piece, size);
    return HPE_OK;
  }

  static constexpr llhttp_settings_t kSettings = {
      .on_url = onTarget,
      .on_method = onMethod,
      .on_header_field = onName,
      .on_header_value = onValue,
      .on_headers_complete = pause,
      .on_version_complete = onVersionEnd,
  };
};

// A fresh llhttp for each request also forgets its wish to stop at an Upgrade.
void RequestParser::startHead() noexcept {
  llhttp_init(&llhttp_, HTTP_REQUEST, &HeadCallbacks::kSettings);
  llhttp_set_lenient_version(&llhttp_, 1);  // onVersionEnd() is stricter
  llhttp_.data = this;
  message_.method = message_.target = message_.head = {};
  headers_.resize(0);
  lineDone_ = false;
  parsed_ = begin_ + ownMethod_;
  phase_ = Phase::kHead;
  if (ownMethod_ == 0) return;
  llhttp_execute(&llhttp_, kStandIn.data(), kStandIn.size());
  message_.method = {at(begin_), ownMethod_};
}

RequestParser::Step RequestParser::parseHead() {
  const std::size_t end = headEndLimit();
  const llhttp_errno_t result = llhttp_execute(&llhttp_, at(parsed_), end - parsed_);
  if (result == HPE_PAUSED) {
    parsed_ = offsetOf(llhttp_.error_pos);
    return finishHead();
  }
  if (result != HPE_OK) return explainHeadError();
  parsed_ = end;
  if (end - begin_ < maxHeader_) return Step::kNeedHead;
  return lineDone_ ? refuseOverLimit(431, "the request's head", maxHeader_)
                   : refuseOverLimit(414, "the request line", maxHeader_);
}

RequestParser::Step RequestParser::finishHead() {
  for (Header& header : headers_) {
    while (!header.value.empty() && isBlank(header.value.back())) header.value.remove_suffix(1);
  }
  message_.head = {at(begin_), parsed_ - begin_};
  message_.headers = {headers_.data(), headers_.size()};
  message_.version = llhttp_.http_minor == 0 ? Version::k10 : Version::k11;
  const HeadFacts facts = judgeHead(message_);
  if (facts.fault) return refuse(facts.fault);
  message_.keepAlive = facts.keepAlive && !mustClose_;
  expectsContinue_ = facts.expectsContinue;
  if (!findPath(message_, decodedPath_)) {
    return refuse({400, "the path has a broken percent escape"});
  }
  memory_.raiseTo(footprint());
  startBody();
  return Step::kHead;
}

}  // namespace gort::http::detail::h1
