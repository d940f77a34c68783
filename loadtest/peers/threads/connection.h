// HTTP/1.1 on one blocking socket: a read for a request, and one write for its reply.
#pragma once

#include <llhttp.h>

#include <atomic>
#include <string>

#include "hangups.h"
#include "routes.h"

namespace peer {

class Connection {
 public:
  /// Takes over `fd`.
  Connection(int fd, const Routes& routes, Hangups& hangups);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Blocks until the connection is over.
  void serve();

 private:
  static const llhttp_settings_t& callbacks();

  /// These return false once the connection is over.
  bool respond();
  bool send(const Reply& reply, bool last);

  int fd_;
  const Routes& routes_;
  Hangups& hangups_;
  std::atomic<bool> lost_ = false;
  llhttp_t parser_{};
  std::string target_;
  std::string body_;
  std::string output_;
};

}  // namespace peer
