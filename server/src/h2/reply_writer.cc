#include "h2/reply_writer.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <charconv>

#include "read_file.h"

namespace gort::http::detail::h2 {
namespace {

/// Views, which nghttp2 copies in lower case.
class FieldList {
 public:
  void add(std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) {
      return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    list_.push({bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  /// For two at most.
  void addNumber(std::string_view name, std::uint64_t number) {
    char* first =
        std::exchange(digitsEnd_, std::to_chars(digitsEnd_, std::end(digits_), number).ptr);
    add(name, {first, digitsEnd_});
  }
  void addAll(Fields fields) {
    while (!fields.empty()) {
      std::string_view value = takeUntil(fields, '\n');
      const std::string_view name = takeUntil(value, ':');
      if (!belongsToHttp1(name)) add(name, trimmed(value));
    }
  }
  std::span<const nghttp2_nv> all() const noexcept { return {list_.data(), list_.size()}; }

 private:
  // RFC 9113, section 8.2.2: a client must take these for a malformed reply.
  static bool belongsToHttp1(std::string_view name) noexcept {
    return equalsIgnoreCase(name, "connection") || equalsIgnoreCase(name, "keep-alive") ||
           equalsIgnoreCase(name, "proxy-connection") || equalsIgnoreCase(name, "te") ||
           equalsIgnoreCase(name, "upgrade");
  }

  char digits_[40];
  char* digitsEnd_ = digits_;
  Buffer<nghttp2_nv, 32> list_;
};

}  // namespace

void ReplyWriter::invite() {
  if (body_.awaitsInvitation()) inform(100, {});
}

void ReplyWriter::inform(int status, Fields fields) {
  if (status == 100) body_.noteInvited();
  FieldList list;
  list.addNumber(":status", status);
  list.addAll(fields);
  auto held = turn_.hold();
  link_.session.sendInterim(stream_, list.all());
  link_.flush();
  pack(held);
}

void ReplyWriter::begin(const ReplyHead& head) {
  link_.server.counters.addReplies(head.status / 100, 1);
  FieldList list;
  list.addNumber(":status", head.status);
  if (head.status == 205) {
    list.add("content-length", "0");
  } else if (head.length && head.status != 204 && head.status != 304) {
    list.addNumber("content-length", *head.length);
  }
  if (!head.timing.empty()) list.add("server-timing", head.timing);
  list.addAll(head.fields);
  owed_ = head.hasBody ? head.length : 0;

  const auto held = turn_.hold();
  if (!head.quick) link_.clock.refresh();
  list.add("date", link_.clock.date());
  stream_.isLast = owed_ == 0U;
  link_.session.sendHead(stream_, list.all(), !stream_.isLast);
  if (link_.server.shutdownAnnounced.load(std::memory_order_relaxed)) link_.leave();
}

// The rate is that of the whole connection, since its streams share it. While the writer waits for
// the socket, that judges the client itself.
bool ReplyWriter::awaitRoom(std::unique_lock<Mutex>& held, auto done) {
  const gort::detail::ParkedOn parked(Phase::kReply);
  const Clock::duration period = link_.server.options.ioTimeout;
  // Most waits are over long before it is worth asking the kernel.
  for (std::optional<std::int64_t> before;;) {
    const auto until = std::min(by_, Clock::now() + (before ? period : period / 8));
    if (stream_.writable.wait(held, until, done)) return true;
    if (until == by_) return false;
    const auto now = link_.writing ? std::nullopt : std::optional(link_.delivered());
    if (before && now && std::cmp_less(*now - *before, link_.server.leastProgress)) return false;
    before = now;
  }
}

void ReplyWriter::pack(std::unique_lock<Mutex>& held) {
  const auto done = [this] {
    return stream_.closed ||
           (stream_.isLast ? stream_.replied : stream_.unsent.empty() && !stream_.informing);
  };
  link_.session.sendMore(stream_);
  link_.session.pack();
  bool tooSlow = false;
  if (!done()) {
    turn_.stepAside();
    link_.flush();
    tooSlow = !awaitRoom(held, done);
    if (tooSlow) link_.session.reset(stream_, NGHTTP2_INTERNAL_ERROR);
  }
  lost_ += std::exchange(stream_.unsent, {}).size();
  stream_.replyTrailers = {};
  replied_ = stream_.replied;
  if (replied_) stream_.account.handOver(link_.writing ? Phase::kReply : Phase::kQueued);
  if (turn_.isAside()) link_.flush();
  held.unlock();
  // The exchange tells the access log.
  if (tooSlow && by_ > Clock::now()) link_.server.reportCut({.logged = true});
}

void ReplyWriter::write(std::string_view part, bool flush) {
  auto held = turn_.hold();
  if (flush) turn_.stepAside();
  if (owed_) *owed_ -= part.size();
  stream_.unsent = part;
  stream_.isLast = owed_ == 0U;
  pack(held);
}

void ReplyWriter::writeFile(int file, std::uint64_t offset, std::uint64_t count) {
  if (count == 0) return;
  flush();
  const Block piece(kSmallestBlock);
  while (count > 0 && !failed()) {
    const std::size_t size = readFile(file, offset, {piece.data(), std::min(count, piece.size())});
    if (size == 0) cut();  // the file has shrunk
    write({piece.data(), size}, true);
    offset += size;
    count -= size;
  }
  lost_ += count;
}

void ReplyWriter::end(Fields trailers, bool) {
  if (replied_) return;
  FieldList list;
  list.addAll(trailers);
  auto held = turn_.hold();
  stream_.isLast = true;
  stream_.replyTrailers = list.all();
  pack(held);
}

void ReplyWriter::cut() noexcept {
  const auto held = turn_.hold();
  link_.session.pack();  // or the reset would overtake what came before
  if (!stream_.replied) link_.session.reset(stream_, NGHTTP2_INTERNAL_ERROR);
  link_.flush();
}

void ReplyWriter::flush() {
  const auto held = turn_.hold();
  turn_.stepAside();
}

void ReplyWriter::closeConnection() noexcept {
  if (!stream_.gone) link_.leave();  // a client that has given up on one stream keeps the rest
}

void ReplyWriter::hangUp() {
  const auto held = turn_.hold();
  link_.session.reset(stream_, stream_.replied ? NGHTTP2_NO_ERROR : NGHTTP2_INTERNAL_ERROR);
  link_.flush();
}

Result<> ReplyWriter::awaitGone(const Deadline& by) {
  auto held = turn_.hold();
  return stream_.going.wait(held, by, [this] { return stream_.gone.load(); });
}

}  // namespace gort::http::detail::h2
