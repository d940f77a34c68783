// A run's connections, and which of them the next request takes.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "connection.h"
#include "dial.h"

namespace gort::load {

class Pool {
 public:
  Pool(Foothold foothold, bool http2, EventLoop& loop);

  bool hasRoom() const { return !withRoom_.empty(); }
  /// On a new connection if none has room, or the request is being sent again over HTTP/1.1.
  /// Returns 0, or the errno that kept one from being opened.
  int send(const Ticket& ticket, const Request& request);
  /// The exchanges that this has ended. Valid until the next call.
  std::span<const Outcome> onReady(int fd);

  std::size_t size() const { return connections_.size(); }
  std::size_t peak() const { return peak_; }
  std::uint64_t opened() const { return opened_; }
  bool isOwedReplies() const { return owed_ > 0; }
  std::vector<Ticket> owed() const;
  void closeIdle();

 private:
  struct Member {
    std::unique_ptr<Connection> connection;
    bool listed = false;  // in withRoom_
  };

  Member& adopt(Channel channel, bool idle);
  void relist(Member& member);

  Endpoint endpoint_;
  bool http2_;
  EventLoop& loop_;
  std::unordered_map<int, Member> connections_;
  std::deque<Member*> withRoom_;
  std::vector<char> scratch_ = std::vector<char>(Connection::kScratchSize);
  std::vector<Outcome> outcomes_;
  std::uint64_t owed_ = 0;
  std::uint64_t opened_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace gort::load
