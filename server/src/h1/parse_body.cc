// RequestParser, for a body: sized, or in chunks with trailers.
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <string>

#include "h1/request_parser.h"

namespace gort::http::detail::h1 {

struct RequestParser::ChunkCallbacks : Callbacks {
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

  static constexpr llhttp_settings_t kSettings = {
      .on_header_field = onTrailer,
      .on_header_value = onTrailer,
      .on_body = onChunkData,
      .on_message_complete = pause,
      .on_header_field_complete = onTrailerNameEnd,
      .on_header_value_complete = onTrailerValueEnd,
      .on_chunk_header = onChunkHeader,
  };
};

void RequestParser::startBody() {
  begin_ = parsed_;
  maxBody_ = kLargestLimit;
  trailers_.resize(0);
  if ((llhttp_.flags & F_TRANSFER_ENCODING) != 0) {
    llhttp_.settings = const_cast<llhttp_settings_t*>(&ChunkCallbacks::kSettings);
    llhttp_.flags |= F_CHUNKED;  // judgeHead() has seen to that; llhttp misses it before a tab
    llhttp_set_lenient_spaces_after_chunk_size(&llhttp_, 1);  // RFC 9112 has them before a `;`
    llhttp_resume(&llhttp_);
    bodySize_ = joined_ = framing_ = 0;
    trailerText_.resize(0);
    message_.length.reset();
    phase_ = Phase::kChunks;
    return;
  }
  message_.length = bodySize_ = llhttp_.content_length;
  phase_ = Phase::kSizedBody;
  if (input_.size() - begin_ >= bodySize_) parseSizedBody();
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

}  // namespace gort::http::detail::h1
