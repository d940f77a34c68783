#include "connection.h"

#include <sys/socket.h>

#include <algorithm>

namespace gort::load {

Connection::Connection(Fd socket, bool idle, EventLoop& loop)
    : socket_(std::move(socket)), loop_(loop), wasIdle_(idle) {
  loop_.watch(fd());
}

void Connection::send(Ticket ticket, const Request& request) {
  request_ = &request;
  ticket_ = ticket;
  written_ = 0;
  busy_ = true;
  heard_ = false;
  write();
  reply_.expect(request, stampFor(ticket.number));
}

std::optional<Outcome> Connection::onReady(std::uint32_t events, std::span<char> scratch) {
  if ((events & EPOLLOUT) != 0) write();
  if ((events & (EPOLLIN | EPOLLERR | EPOLLHUP)) == 0) return std::nullopt;
  std::optional<Outcome> outcome = read(scratch);
  if (outcome) {
    busy_ = false;
    wasIdle_ = true;
  }
  return outcome;
}

void Connection::write() {
  const Stamp stamp = stampFor(ticket_.number);
  std::array<iovec, 3> parts{};
  msghdr message{.msg_iov = parts.data()};
  std::size_t skip = written_;
  for (std::string_view piece : request_->pieces(stamp)) {
    const std::size_t done = std::min(skip, piece.size());
    skip -= done;
    piece.remove_prefix(done);
    parts[message.msg_iovlen++] = {const_cast<char*>(piece.data()), piece.size()};
  }

  const ssize_t count = ::sendmsg(fd(), &message, MSG_NOSIGNAL);
  if (count >= 0) {
    written_ += count;
  } else if (errno != EAGAIN) {
    writeError_ = errno;  // not the end yet: a reply such as 413 may be waiting to be read
  }

  const bool more = written_ < request_->size() && writeError_ == 0;
  if (more != std::exchange(watchingWrites_, more)) loop_.watchWrites(fd(), more);
}

std::optional<Outcome> Connection::read(std::span<char> scratch) {
  using enum ReplyParser::State;
  const ssize_t count = ::recv(fd(), scratch.data(), scratch.size(), 0);
  if (count < 0) return errno == EAGAIN ? std::nullopt : std::optional(judgeLoss(errno));
  if (count == 0) return reply_.finish() == kComplete ? judgeReply() : judgeLoss(writeError_);

  heard_ = true;
  const ReplyParser::State state = reply_.feed({scratch.data(), static_cast<std::size_t>(count)});
  if (state == kIncomplete) return std::nullopt;
  return state == kComplete ? judgeReply() : Outcome{.error = "malformed reply: " + reply_.fault()};
}

Outcome Connection::judgeReply() const {
  Outcome outcome{
      .status = reply_.status(),
      .reusable = reply_.keepAlive() && written_ == request_->size() && !request_->asksToClose()};
  if (outcome.status < 200 || outcome.status >= 400) {
    outcome.error = "status " + std::to_string(outcome.status);
  } else if (request_->expectsEcho() && !reply_.echoed()) {
    outcome.error = "wrong echo";
  }
  return outcome;
}

Outcome Connection::judgeLoss(int error) const {
  const char* closed = heard_ ? "closed in the middle of the reply" : "closed without a reply";
  return {.error = error != 0 ? std::generic_category().message(error) : closed,
          .stale = wasIdle_ && !heard_};
}

}  // namespace gort::load
