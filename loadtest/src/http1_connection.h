// HTTP/1.1: one request at a time. It reads while it writes, since a server may echo a large body,
// or refuse it, before it has all of it.
#pragma once

#include "connection.h"
#include "reply_parser.h"

namespace gort::load {

class Http1Connection final : public Connection {
 public:
  Http1Connection(Channel channel, bool idle, EventLoop& loop)
      : Connection(std::move(channel), loop), wasIdle_(idle) {}

  void send(Ticket ticket, const Request& request) override;
  void onReady(std::span<char> scratch, std::vector<Outcome>& outcomes) override;
  bool hasRoom() const override { return !busy_ && !spent_; }
  std::vector<Ticket> owed() const override { return std::vector(busy_ ? 1 : 0, ticket_); }

 private:
  bool hasUnwritten() const { return busy_ && written_ < request_->size() && writeError_.empty(); }
  void write();
  Outcome judgeLoss(const std::string& error) const;

  const Request* request_ = nullptr;
  ReplyParser reply_;
  Ticket ticket_;
  std::size_t written_ = 0;
  std::string writeError_;
  bool busy_ = false;
  bool heard_ = false;
  bool wasIdle_;
};

}  // namespace gort::load
