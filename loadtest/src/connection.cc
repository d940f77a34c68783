#include "connection.h"

#include "http1_connection.h"
#include "http2_connection.h"

namespace gort::load {

Outcome judgeReply(const Ticket& ticket, int status, const Request& request, bool echoed) {
  Outcome outcome{ticket, status};
  if (status < 200 || status >= 400) {
    outcome.error = "status " + std::to_string(status);
  } else if (request.expectsEcho() && !echoed) {
    outcome.error = "wrong echo";
  }
  return outcome;
}

std::unique_ptr<Connection> Connection::make(Channel channel, bool http2, bool idle,
                                             EventLoop& loop) {
  if (http2) return std::make_unique<Http2Connection>(std::move(channel), loop);
  return std::make_unique<Http1Connection>(std::move(channel), idle, loop);
}

}  // namespace gort::load
