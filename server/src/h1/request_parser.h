// Turns a connection's bytes into requests, one at a time. It never sees a socket or a clock.
//
// Invariant: the head lies in one piece, and so does what there is of the body, so both are only
// views. Chunks are joined in place. The outcome does not depend on where the input was cut.
#pragma once

#include <gort/internal/memory_budget.h>
#include <llhttp.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "buffer.h"
#include "h1/head_rules.h"
#include "message.h"

namespace gort::http::detail::h1 {

/// Any call that is not noexcept may throw std::bad_alloc, or Error as a Reservation does. Parsing
/// cannot go on then.
class RequestParser {
 public:
  enum class Step {
    kIdle,      ///< No byte of a request has come.
    kNeedHead,  ///< Part of a head has.
    kHead,      ///< See message(). Call limitBody(), and pinHead() before any more input.
    kNeedBody,
    kComplete,  ///< See body(), then call next().
    kRefused,   ///< See refusal(). This is final.
  };

  explicit RequestParser(std::size_t maxHeader,
                         MemoryBudget& budget = MemoryBudget::unlimited()) noexcept
      : maxHeader_(maxHeader), memory_(budget) {}

  /// Where to put more input; never empty. Not while a message is complete.
  std::span<char> space();
  void commit(std::size_t size) noexcept { input_.resize(input_.size() + size); }

  /// Before the first advance().
  std::string_view input() const noexcept { return {at(0), input_.size()}; }

  /// Parses as far as the input allows, and no further than the end of a request.
  Step advance();
  /// Drops the complete message.
  void next() noexcept;

  const Message& message() const noexcept { return message_; }
  const Refusal& refusal() const noexcept { return refusal_; }
  /// Whether the client says that it waits for 100 Continue.
  bool expectsContinue() const noexcept { return expectsContinue_; }

  // After kHead.

  /// Copies the head out of the input, so that its views stay in place while more comes.
  void pinHead();
  void limitBody(std::size_t bytes) noexcept { maxBody_ = bytes; }
  /// Throws if the rest of a sized body would not fit in the budget now.
  void expectRest() const;
  bool isComplete() const noexcept { return phase_ == Phase::kComplete; }

  /// What has come of the body and has not been dropped. More input may move it.
  std::string_view body() const noexcept {
    return {at(begin_), std::min(bodySize_, input_.size() - begin_)};
  }
  void dropBody(std::size_t size) noexcept;
  /// In place of space() and advance(), while body() is empty: for input that has been read into
  /// other memory, and for a sized body not beyond its end. Leaves the body's part in `bytes`.
  Step parseBodyIn(std::span<char>& bytes);
  /// Of a complete message.
  std::span<const Header> trailers() const noexcept { return {trailers_.data(), trailers_.size()}; }
  /// The input that has come beyond the complete message.
  std::string_view surplus() const noexcept { return {at(parsed_), input_.size() - parsed_}; }
  /// Forgets all input, and returns memory to read unwanted bytes into. Parsing cannot go on.
  std::span<char> discard() noexcept;

 private:
  enum class Phase {
    kStart,
    kHead,
    kOddLine,  ///< llhttp gave up on the request line; we need all of it to decide.
    kOddHead,  ///< It gave up at a bare LF or a tab; we need the whole head.
    kSizedBody,
    kChunks,
    kComplete,
  };

  /// No exception may cross llhttp's C frames: a callback leaves a note and returns an error.
  struct Callbacks {
    static RequestParser& self(llhttp_t* llhttp) noexcept {
      return *static_cast<RequestParser*>(llhttp->data);
    }
    static int pause(llhttp_t* /*llhttp*/) noexcept { return HPE_PAUSED; }
  };
  struct HeadCallbacks;
  struct ChunkCallbacks;

  /// What llhttp is told in place of a method that it does not know.
  static constexpr std::string_view kStandIn = "PUT";
  static constexpr Fault kOtherVersion{505, "a request line takes only HTTP/1.1 or HTTP/1.0"};

  void growInput(std::size_t missing);
  /// What the buffers would take up with `more` bytes of input.
  std::size_t footprint(std::size_t more = 0) const noexcept {
    return input_.footprint(more) + headers_.footprint() + decodedPath_.footprint() +
           pinnedHead_.footprint() + trailerText_.footprint() + trailers_.footprint();
  }
  bool inHead() const noexcept { return phase_ != Phase::kStart && phase_ < Phase::kSizedBody; }

  void startHead() noexcept;
  Step parseHead();
  Step finishHead();

  Step explainHeadError();
  Step parseOddLine();
  void encodeRawBytes(std::size_t lineEnd);
  Step parseOddHead();
  void insertCarriageReturns(std::size_t headEnd);
  /// Opens a gap in the input, for a head that will be parsed again. Returns the gap's end.
  char* widen(std::size_t offset, std::size_t extra);

  void startBody();
  Step parseSizedBody();
  Step parseChunks();
  Step joinChunks(std::span<char> bytes, char* into);
  void listTrailers();

  Step refuse(Fault fault);
  Step refuseBody() { return refuseOverLimit(413, "the body", maxBody_); }
  Step refuseOverLimit(int status, std::string_view what, std::size_t limit);
  /// Keeps the views true after the head has moved from `oldBegin`.
  void rebase(std::uintptr_t oldBegin, const char* newBegin) noexcept;
  char* at(std::size_t offset) const noexcept { return input_.data() + offset; }
  std::size_t offsetOf(const char* byte) const noexcept { return byte - input_.data(); }
  std::size_t headEndLimit() const noexcept {
    return begin_ + std::min(input_.size() - begin_, maxHeader_);
  }

  const std::size_t maxHeader_;
  std::size_t maxBody_ = 0;

  Phase phase_ = Phase::kStart;
  std::size_t begin_ = 0;      // of the current head, and after it of the body
  std::size_t parsed_ = 0;     // end of the bytes that have been looked at
  std::size_t bodySize_ = 0;   // declared, or joined so far, less what has been dropped
  std::size_t joined_ = 0;     // of chunks, in all
  std::size_t framing_ = 0;    // bytes of chunk framing since the last byte of data
  std::size_t ownMethod_ = 0;  // the size of a method that llhttp does not know
  char* joinAt_ = nullptr;
  const char* seen_ = nullptr;
  bool lineDone_ = false;
  bool unknownMethod_ = false;
  bool expectsContinue_ = false;
  bool mended_ = false;  // by parseOddHead(), which gets one try
  bool mustClose_ = false;
  Fault fault_;  // a callback's note

  llhttp_t llhttp_{};
  Message message_;
  Refusal refusal_;
  Reservation memory_;  // outlives the buffers
  Buffer<Header, 48> headers_;
  Buffer<char, 256> decodedPath_;
  Buffer<char, 2048> pinnedHead_;
  Buffer<char, 256> trailerText_;  // lines of name:value
  Buffer<Header, 4> trailers_;
  Buffer<char, std::size_t{32} << 10> input_;
};

}  // namespace gort::http::detail::h1
