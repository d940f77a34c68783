// One connection to the server, whichever HTTP it speaks.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "channel.h"
#include "clock.h"
#include "event_loop.h"
#include "request.h"

namespace gort::load {

/// One request of the schedule.
struct Ticket {
  std::uint64_t number = 0;
  std::size_t url = 0;
  Instant planned;
  Instant sent;
  bool resent = false;
};

/// How an exchange ended.
struct Outcome {
  Ticket ticket;
  int status = 0;     ///< 0 if no whole reply came.
  std::string error;  ///< Empty if the reply was good.
  /// The server's close crossed the request, or it has said that it did not take it.
  bool stale = false;
};

/// For a whole reply.
Outcome judgeReply(const Ticket& ticket, int status, const Request& request, bool echoed);

class Connection {
 public:
  /// A good size for onReady()'s `scratch`.
  static constexpr std::size_t kScratchSize = std::size_t{256} * 1024;

  /// `idle` says that the socket was opened ahead of any request.
  static std::unique_ptr<Connection> make(Channel channel, bool http2, bool idle, EventLoop& loop);

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  /// If hasRoom(). A failure shows up later, in onReady().
  virtual void send(Ticket ticket, const Request& request) = 0;
  /// Moves the exchanges on, and adds those that are over to `outcomes`. Never waits.
  virtual void onReady(std::span<char> scratch, std::vector<Outcome>& outcomes) = 0;

  virtual bool hasRoom() const = 0;
  /// Those that have no outcome yet.
  virtual std::vector<Ticket> owed() const = 0;

  /// It has no exchange, and can take none.
  bool isSpent() const { return spent_; }
  int fd() const { return channel_.fd(); }

 protected:
  Connection(Channel channel, EventLoop& loop) : channel_(std::move(channel)), loop_(loop) {
    loop_.watch(fd());
  }

  void noteUnwritten(bool any) {
    const bool wanted = any && channel_.wantsRoom();
    if (wanted != std::exchange(watchingWrites_, wanted)) loop_.watchWrites(fd(), wanted);
  }

  Channel channel_;
  bool spent_ = false;

 private:
  EventLoop& loop_;
  bool watchingWrites_ = false;
};

}  // namespace gort::load
