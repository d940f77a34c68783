// A socket's bytes, plain or through TLS. No call waits.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fd.h"
#include "tls.h"

namespace gort::load {

class Channel {
 public:
  /// With no bytes and no end, try again at the next event.
  struct Moved {
    std::size_t bytes = 0;
    bool ended = false;
    std::string error;  ///< Empty for an orderly end.
  };

  /// The socket's connect may still be under way. `tls` may be null, and must outlive it.
  Channel(Fd socket, const Tls* tls);

  /// Reads and writes do this themselves.
  Moved shakeHands();
  bool isEstablished() const { return established_; }

  /// `into` holds 16 KiB at least.
  Moved read(std::span<char> into);
  /// After one that has moved nothing, the next must start with the same bytes.
  Moved write(std::span<const std::string_view> parts);
  /// Whether what is left to write waits for room, and not for the server's handshake.
  bool wantsRoom() const { return wantsRoom_; }

  int fd() const { return socket_.get(); }

 private:
  Moved explain(int result);

  Fd socket_;
  const Tls* tls_;
  Ssl ssl_{nullptr, SSL_free};
  bool established_;
  bool wantsRoom_ = true;
  Moved end_;  // of TLS, which tells it only once
};

}  // namespace gort::load
