#include "h1/request_parser.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <string>

namespace gort::http::detail::h1 {
namespace {

// Caps the input beyond the current request, and with it the cost of moving that input.
constexpr std::size_t kReadAhead = std::size_t{64} << 10;
// Memory is reserved ahead of a read: as much again as has come, but no more than this.
constexpr std::size_t kLargestStep = std::size_t{1} << 20;
// What llhttp is told in place of a method that it does not know.
constexpr std::string_view kStandIn = "PUT";
constexpr Fault kOtherVersion{505, "a request line takes only HTTP/1.1 or HTTP/1.0"};

// llhttp reports a span in pieces when the input is cut, and the pieces are adjacent.
void extend(std::string_view& view, const char* piece, std::size_t size) noexcept {
  const char* from = view.empty() ? piece : view.data();
  view = {from, static_cast<std::size_t>(piece + size - from)};
}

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

// No exception may cross llhttp's C frames: a callback leaves a note and returns an error.
struct RequestParser::Callbacks {
  static RequestParser& self(llhttp_t* llhttp) noexcept {
    return *static_cast<RequestParser*>(llhttp->data);
  }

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

  static int pause(llhttp_t* /*llhttp*/) noexcept { return HPE_PAUSED; }

  static int onChunkHeader(llhttp_t* llhttp) noexcept {
    const RequestParser& parser = self(llhttp);
    return llhttp->content_length <= parser.maxBody_ - parser.joined_ ? HPE_OK : -1;
  }

  static int onChunkData(llhttp_t* llhttp, const char* piece, std::size_t size) noexcept {
    RequestParser& parser = self(llhttp);
    parser.framing_ += piece - parser.seen_;
    parser.seen_ = piece;
    if (parser.framing_ > parser.maxHeader_) return HPE_USER;
    if (size == 0) return HPE_OK;
    if (parser.joinAt_ != piece) std::memmove(parser.joinAt_, piece, size);
    parser.joinAt_ += size;
    parser.joined_ += size;
    parser.seen_ += size;
    parser.framing_ = 0;
    return HPE_OK;
  }

  static int onTrailer(llhttp_t* llhttp, const char* piece, std::size_t size) noexcept {
    try {
      self(llhttp).trailerText_.append({piece, size});
      return HPE_OK;
    } catch (const std::bad_alloc&) {
      self(llhttp).fault_ = {503, "out of memory for the request's trailers"};
      return HPE_USER;
    }
  }
  static int onTrailerNameEnd(llhttp_t* llhttp) noexcept { return onTrailer(llhttp, ":", 1); }
  static int onTrailerValueEnd(llhttp_t* llhttp) noexcept { return onTrailer(llhttp, "\n", 1); }

  static constexpr llhttp_settings_t kHead = {
      .on_url = onTarget,
      .on_method = onMethod,
      .on_header_field = onName,
      .on_header_value = onValue,
      .on_headers_complete = pause,
      .on_version_complete = onVersionEnd,
  };
  static constexpr llhttp_settings_t kChunks = {
      .on_header_field = onTrailer,
      .on_header_value = onTrailer,
      .on_body = onChunkData,
      .on_message_complete = pause,
      .on_header_field_complete = onTrailerNameEnd,
      .on_header_value_complete = onTrailerValueEnd,
      .on_chunk_header = onChunkHeader,
  };
};

std::span<char> RequestParser::space() {
  if (begin_ > 0) {
    const auto oldBegin = reinterpret_cast<std::uintptr_t>(at(begin_));
    std::memmove(at(0), at(begin_), input_.size() - begin_);
    input_.resize(input_.size() - begin_);
    parsed_ -= std::exchange(begin_, 0);
    if (inHead()) rebase(oldBegin, at(0));
  }
  const std::size_t missing = phase_ == Phase::kSizedBody ? bodySize_ - input_.size() : 1;
  expectRest();
  // Only when full, so that a declared length alone takes nothing from the pool.
  if (input_.room() == 0) growInput(missing);
  const std::size_t most = std::min(input_.room(), std::max(missing, kReadAhead));
  const bool reserved = footprint(most) <= memory_.size();
  const std::size_t size =
      reserved ? most : std::min(most, std::clamp(input_.size(), kReadAhead, kLargestStep));
  memory_.raiseTo(footprint(size));
  return {input_.end(), size};
}

void RequestParser::growInput(std::size_t missing) {
  const auto oldBegin = reinterpret_cast<std::uintptr_t>(at(0));
  memory_.trimPool();  // a spare block counts in full, so it must be one that fits
  Block larger = input_.blockFor(missing);
  memory_.raiseTo(footprint() + larger.footprint(input_.size()));  // both copies
  input_.moveTo(std::move(larger));
  if (inHead()) rebase(oldBegin, at(0));
  memory_.lowerTo(footprint());
}

// Asked before each read, so that under overload those nearest to their end get there.
void RequestParser::expectRest() const {
  if (phase_ == Phase::kSizedBody) memory_.expect(message_.head.size() + bodySize_);
}

void RequestParser::pinHead() {
  pinnedHead_.resize(0);
  pinnedHead_.append(message_.head);
  const bool decoded = message_.path.data() != message_.rawPath.data();
  rebase(reinterpret_cast<std::uintptr_t>(message_.head.data()), pinnedHead_.data());
  const auto [path, query] = splitTarget(message_.target);
  message_.rawPath = path;
  message_.query = query;
  if (!decoded) message_.path = path;
  memory_.raiseTo(footprint());
}

void RequestParser::dropBody(std::size_t size) noexcept {
  begin_ += size;
  bodySize_ -= size;
  if (parsed_ < begin_) parsed_ = begin_;  // once complete, a writer may be reading it
}

void RequestParser::rebase(std::uintptr_t oldBegin, const char* newBegin) noexcept {
  const auto follow = [&](std::string_view& view) {
    if (view.empty()) return;
    view = {newBegin + (reinterpret_cast<std::uintptr_t>(view.data()) - oldBegin), view.size()};
  };
  follow(message_.method);
  follow(message_.target);
  follow(message_.head);
  for (Header& header : headers_) {
    follow(header.name);
    follow(header.value);
  }
}

std::span<char> RequestParser::discard() noexcept {
  input_.reset();
  headers_.reset();
  decodedPath_.reset();
  pinnedHead_.reset();
  trailerText_.reset();
  trailers_.reset();
  memory_.lowerTo(0);
  begin_ = parsed_ = 0;
  return {input_.data(), input_.room()};
}

RequestParser::Step RequestParser::advance() {
  switch (phase_) {
    case Phase::kStart:
      // Some clients send an empty line after a body.
      while (begin_ < input_.size() && isLineEnd(*at(begin_))) ++begin_;
      parsed_ = begin_;
      if (begin_ == input_.size()) return Step::kIdle;
      startHead();
      return parseHead();
    case Phase::kHead:
      return parseHead();
    case Phase::kOddLine:
      return parseOddLine();
    case Phase::kOddHead:
      return parseOddHead();
    case Phase::kSizedBody:
      return parseSizedBody();
    case Phase::kChunks:
      return parseChunks();
    case Phase::kComplete:
      if (message_.length.value_or(joined_) > maxBody_) return refuseBody();
      return Step::kComplete;
  }
  return Step::kRefused;
}

void RequestParser::next() noexcept {
  begin_ = parsed_;
  phase_ = Phase::kStart;
  expectsContinue_ = mended_ = mustClose_ = false;
  ownMethod_ = 0;
}

// A fresh llhttp for each request also forgets its wish to stop at an Upgrade.
void RequestParser::startHead() noexcept {
  llhttp_init(&llhttp_, HTTP_REQUEST, &Callbacks::kHead);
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

  begin_ = parsed_;
  maxBody_ = kLargestLimit;
  trailers_.resize(0);
  if ((llhttp_.flags & F_TRANSFER_ENCODING) != 0) {
    llhttp_.settings = const_cast<llhttp_settings_t*>(&Callbacks::kChunks);
    llhttp_.flags |= F_CHUNKED;  // judgeHead() has seen to that; llhttp misses it before a tab
    llhttp_set_lenient_spaces_after_chunk_size(&llhttp_, 1);  // RFC 9112 has them before a `;`
    llhttp_resume(&llhttp_);
    bodySize_ = joined_ = framing_ = 0;
    trailerText_.resize(0);
    message_.length.reset();
    phase_ = Phase::kChunks;
    return Step::kHead;
  }
  message_.length = bodySize_ = llhttp_.content_length;
  phase_ = Phase::kSizedBody;
  if (input_.size() - begin_ >= bodySize_) parseSizedBody();
  return Step::kHead;
}

RequestParser::Step RequestParser::parseSizedBody() {
  if (message_.length > maxBody_) return refuseBody();
  if (input_.size() - begin_ < bodySize_) return Step::kNeedBody;
  parsed_ = begin_ + bodySize_;
  phase_ = Phase::kComplete;
  return Step::kComplete;
}

RequestParser::Step RequestParser::parseChunks() {
  const Step step = joinChunks({at(parsed_), input_.end()}, at(begin_ + bodySize_));
  bodySize_ = joinAt_ - at(begin_);
  parsed_ = step == Step::kComplete ? offsetOf(seen_) : begin_ + bodySize_;
  if (step == Step::kNeedBody) input_.resize(parsed_);  // the framing's room is free again
  return step;
}

RequestParser::Step RequestParser::parseBodyIn(std::span<char>& bytes) {
  if (phase_ == Phase::kSizedBody) {
    bodySize_ -= bytes.size();
    return parseSizedBody();
  }
  const std::span<char> all = std::exchange(bytes, {});
  const Step step = joinChunks(all, all.data());
  bytes = {all.data(), joinAt_};
  if (step == Step::kComplete) {
    input_.resize(begin_ = parsed_ = 0);
    input_.append({seen_, all.data() + all.size()});
  }
  return step;
}

// Leaves the ends of what it has joined and parsed in joinAt_ and seen_.
RequestParser::Step RequestParser::joinChunks(std::span<char> bytes, char* into) {
  joinAt_ = into;
  seen_ = bytes.data();
  const llhttp_errno_t result = llhttp_execute(&llhttp_, bytes.data(), bytes.size());
  const char* end = result == HPE_OK ? bytes.data() + bytes.size() : llhttp_.error_pos;
  framing_ += end - std::min(seen_, end);
  seen_ = end;
  if (framing_ > maxHeader_) {
    return refuseOverLimit(431, "a chunk's header or the trailer", maxHeader_);
  }
  if (result == HPE_OK) return Step::kNeedBody;
  if (result == HPE_PAUSED) {
    listTrailers();
    phase_ = Phase::kComplete;
    return Step::kComplete;
  }
  if (fault_) return refuse(fault_);
  if (result == HPE_CB_CHUNK_HEADER) return refuseBody();
  refusal_ = {400, std::string("malformed chunked body: ") + llhttp_.reason};
  // RFC 9112 allows it around `;` and `=`, but llhttp in no mode.
  if (refusal_.cause.find("chunk extensions") != std::string::npos) {
    refusal_.cause += "; white space is not supported there";
  }
  return Step::kRefused;
}

void RequestParser::listTrailers() {
  for (std::string_view rest(trailerText_.data(), trailerText_.size()); !rest.empty();) {
    std::string_view value = takeUntil(rest, '\n');
    const std::string_view name = takeUntil(value, ':');
    trailers_.push({name, trimmed(value)});
  }
  memory_.raiseTo(footprint());
}

RequestParser::Step RequestParser::refuse(Fault fault) {
  refusal_ = {fault.status, std::string(fault.cause)};
  return Step::kRefused;
}

RequestParser::Step RequestParser::refuseOverLimit(int status, std::string_view what,
                                                   std::size_t limit) {
  refusal_ = overLimit(status, what, limit);
  return Step::kRefused;
}

}  // namespace gort::http::detail::h1
