// Turns a request's header block into the head that handlers know from HTTP/1.1.
//
// nghttp2 has checked the names, the values and the pseudo-headers, so none holds a line end.
#pragma once

#include <gort/internal/memory_budget.h>
#include <gort/internal/split.h>

#include <string_view>

#include "buffer.h"
#include "message.h"

namespace gort::http::detail::h2 {

using HeadText = Buffer<char, 1024>;

/// A connection has one, since its header blocks come one after another. Its calls throw
/// std::bad_alloc.
class HeadWriter {
 public:
  explicit HeadWriter(std::size_t limit) noexcept : limit_(limit) {}

  /// What the block would take as text. Beyond the limit it is only counted.
  std::size_t size() const noexcept { return size_; }

  void add(std::string_view name, std::string_view value);
  /// Returns the status that refuses the head, or 0.
  int finishHead(HeadText& text);
  /// Lines of `name: value\r\n`, if they are within the limit.
  std::string_view fields() const noexcept { return {fields_.data(), fields_.size()}; }
  void clear() noexcept;

 private:
  const std::size_t limit_;
  std::size_t size_ = 0;
  int status_ = 0;
  Buffer<char, 16> method_;
  Buffer<char, 256> path_;
  Buffer<char, 64> authority_;
  Buffer<char, 256> cookies_;
  Buffer<char, 1024> fields_;
};

/// The views of one request. Used by its own goroutine.
class Head {
 public:
  explicit Head(MemoryBudget& budget) noexcept : memory_(budget) {}

  /// With the status from HeadWriter. Returns why the request is refused, or a status of 0.
  /// Throws: as a Reservation does, and std::bad_alloc.
  Refusal read(const HeadText& text, int status, bool hasBody, std::size_t limit);

  const Message& message() const noexcept { return message_; }
  bool expectsContinue() const noexcept { return expectsContinue_; }

 private:
  Refusal readHeaders(bool hasBody);

  Message message_{.version = Version::k2};
  bool expectsContinue_ = false;
  Reservation memory_;  // outlives the buffers
  Buffer<Header, 32> headers_;
  Buffer<char, 256> decodedPath_;
};

/// Appends a view of each line of `name: value\r\n`, up to an empty one. Throws: std::bad_alloc.
void listFields(std::string_view lines, auto& into) {
  while (!lines.empty() && !lines.starts_with('\r')) {
    const std::string_view line = takeUntil(lines, '\n');
    const std::size_t colon = line.find(':');
    into.push({line.substr(0, colon), line.substr(colon + 2, line.size() - colon - 3)});
  }
}

}  // namespace gort::http::detail::h2
