#include "pool.h"

#include <algorithm>

namespace gort::load {

Pool::Pool(Foothold foothold, bool http2, EventLoop& loop)
    : endpoint_(foothold.endpoint), http2_(http2), loop_(loop) {
  for (Channel& channel : foothold.channels) relist(adopt(std::move(channel), true));
}

Pool::Member& Pool::adopt(Channel channel, bool idle) {
  Member& member = connections_[channel.fd()];
  member.connection = Connection::make(std::move(channel), http2_, idle, loop_);
  ++opened_;
  peak_ = std::max(peak_, connections_.size());
  return member;
}

void Pool::relist(Member& member) {
  const bool room = member.connection->hasRoom();
  if (room == std::exchange(member.listed, room)) return;
  room ? withRoom_.push_back(&member) : void(std::erase(withRoom_, &member));
}

int Pool::send(const Ticket& ticket, const Request& request) {
  Member* member = nullptr;
  if (withRoom_.empty() || (ticket.resent && !http2_)) {  // another idle one may be as stale
    Dialed dialed = dial(endpoint_);
    if (dialed.error != 0) return dialed.error;
    member = &adopt(std::move(*dialed.channel), false);
  } else if (http2_) {  // in turn, so that the load is spread
    member = withRoom_.front();
    withRoom_.pop_front();
  } else {  // the most recent is the least likely to have timed out
    member = withRoom_.back();
    withRoom_.pop_back();
  }
  member->listed = false;
  member->connection->send(ticket, request);
  ++owed_;
  relist(*member);
  return 0;
}

std::span<const Outcome> Pool::onReady(int fd) {
  Member& member = connections_.at(fd);
  outcomes_.clear();
  member.connection->onReady(scratch_, outcomes_);
  owed_ -= outcomes_.size();
  relist(member);
  if (member.connection->isSpent()) connections_.erase(fd);
  return outcomes_;
}

std::vector<Ticket> Pool::owed() const {
  std::vector<Ticket> all;
  for (const auto& [fd, member] : connections_) {
    std::ranges::copy(member.connection->owed(), std::back_inserter(all));
  }
  return all;
}

void Pool::closeIdle() {
  withRoom_.clear();
  for (auto& [fd, member] : connections_) member.listed = false;
  std::erase_if(connections_,
                [](const auto& entry) { return entry.second.connection->owed().empty(); });
}

}  // namespace gort::load
