#include "http1_connection.h"

#include <algorithm>

namespace gort::load {

void Http1Connection::send(Ticket ticket, const Request& request) {
  request_ = &request;
  ticket_ = ticket;
  written_ = 0;
  busy_ = true;
  heard_ = false;
  write();
  reply_.expect(request, stampFor(ticket.number));
}

void Http1Connection::write() {
  const Stamp stamp = stampFor(ticket_.number);
  auto pieces = request_->pieces(stamp);
  std::size_t skip = written_;
  for (std::string_view& piece : pieces) {
    const std::size_t done = std::min(skip, piece.size());
    skip -= done;
    piece.remove_prefix(done);
  }
  const Channel::Moved moved = channel_.write(pieces);
  written_ += moved.bytes;
  // Not the end yet: a reply such as 413 may be waiting to be read.
  if (moved.ended) writeError_ = moved.error.empty() ? "closed without a reply" : moved.error;
  noteUnwritten(hasUnwritten());
}

void Http1Connection::onReady(std::span<char> scratch, std::vector<Outcome>& outcomes) {
  using enum ReplyParser::State;
  const auto [size, ended, error] = channel_.read(scratch);
  if (!busy_) {
    spent_ = size > 0 || ended;  // unless it was TLS's own traffic
    return;
  }
  heard_ = heard_ || size > 0;
  ReplyParser::State state = size > 0 ? reply_.feed({scratch.data(), size}) : kIncomplete;
  if (state == kIncomplete && ended && error.empty()) state = reply_.finish();
  if (state == kComplete) {
    outcomes.push_back(judgeReply(ticket_, reply_.status(), *request_, reply_.echoed()));
  } else if (state == kMalformed) {
    outcomes.push_back({.ticket = ticket_, .error = "malformed reply: " + reply_.fault()});
  } else if (ended) {
    outcomes.push_back(judgeLoss(error.empty() ? writeError_ : error));
  } else {
    return hasUnwritten() ? write() : void();
  }
  spent_ = ended || !reply_.keepAlive() || written_ < request_->size() || request_->asksToClose();
  busy_ = false;
  wasIdle_ = true;
}

Outcome Http1Connection::judgeLoss(const std::string& error) const {
  const char* closed = heard_ ? "closed in the middle of the reply" : "closed without a reply";
  return {.ticket = ticket_, .error = error.empty() ? closed : error, .stale = wasIdle_ && !heard_};
}

}  // namespace gort::load
