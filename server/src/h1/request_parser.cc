// RequestParser's input, and the order of its phases.
#include "h1/request_parser.h"

#include <gort/internal/http_text.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace gort::http::detail::h1 {
namespace {

// Caps the input beyond the current request, and with it the cost of moving that input.
constexpr std::size_t kReadAhead = std::size_t{64} << 10;
// Memory is reserved ahead of a read: as much again as has come, but no more than this.
constexpr std::size_t kLargestStep = std::size_t{1} << 20;

}  // namespace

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
