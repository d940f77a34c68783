// HTTP/2, through nghttp2: as many requests at a time as the server allows.
#pragma once

#include <nghttp2/nghttp2.h>

#include <unordered_map>

#include "connection.h"

namespace gort::load {

class Http2Connection final : public Connection {
 public:
  Http2Connection(Channel channel, EventLoop& loop);

  void send(Ticket ticket, const Request& request) override;
  void onReady(std::span<char> scratch, std::vector<Outcome>& outcomes) override;
  bool hasRoom() const override;
  std::vector<Ticket> owed() const override;

 private:
  struct Exchange {
    Ticket ticket;
    const Request* request = nullptr;
    std::size_t bodySent = 0;
    int status = 0;
    std::size_t received = 0;
    bool matches = true;
  };
  struct Callbacks;

  void write();
  void fail(const std::string& cause);

  std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)> session_;
  std::unordered_map<std::int32_t, Exchange> exchanges_;
  std::vector<Outcome> outcomes_;  // for the next onReady()
  std::string unwritten_;
  std::string failure_;
  bool heardSettings_ = false;
};

}  // namespace gort::load
