// The floor: the least that the kernel charges for an HTTP exchange. One thread, one recv and one
// send for each batch, and a fixed reply for every blank line. It parses nothing, so it is no
// server: requests must have no body.
//
// Usage: floor-peer [PORT [--close]]. It listens on 127.0.0.1, on a free port by default. With
// --close, it ends each connection after one reply, since it cannot read `Connection: close`.
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "listener.h"

namespace {

using peer::checked;

constexpr std::string_view kReply = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
constexpr std::string_view kLastReply =
    "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
constexpr std::string_view kEndOfHead = "\r\n\r\n";
constexpr std::size_t kReadSize = 16384;

/// `matched` carries a blank line that is split between two reads.
std::size_t countRequests(std::string_view bytes, std::size_t& matched) {
  std::size_t count = 0;
  std::size_t at = 0;
  while (at < bytes.size()) {
    if (matched == 0 && (at = bytes.find('\r', at)) == std::string_view::npos) break;
    if (bytes[at] == kEndOfHead[matched]) {
      ++at;
      matched = (matched + 1) % kEndOfHead.size();
      count += matched == 0 ? 1 : 0;
    } else {
      matched = 0;
    }
  }
  return count;
}

class Floor {
 public:
  Floor(int listener, bool closes) : listener_(listener), closes_(closes) {
    for (std::size_t i = 0; i <= kReadSize / kEndOfHead.size(); ++i) replies_ += kReply;
    watch(listener_);
  }

  [[noreturn]] void run() {
    std::array<epoll_event, 256> ready{};
    for (;;) {
      const int count = ::epoll_wait(epoll_, ready.data(), static_cast<int>(ready.size()), -1);
      if (count < 0 && errno == EINTR) continue;
      for (const epoll_event& event : std::span(ready).first(checked(count, "epoll_wait"))) {
        const int fd = event.data.fd;
        if (fd == listener_) {
          accept();
        } else if (!answer(fd) || (event.events & EPOLLRDHUP) != 0) {
          ::close(fd);
        }
      }
    }
  }

 private:
  void watch(int fd) const {
    // Edge-triggered is the cheaper: a level-triggered socket is polled once more after each event.
    const std::uint32_t events = fd == listener_ ? EPOLLIN : EPOLLIN | EPOLLRDHUP | EPOLLET;
    epoll_event event{.events = events, .data = {.fd = fd}};
    checked(::epoll_ctl(epoll_, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
  }

  void accept() {
    const int fd = ::accept(listener_, nullptr, nullptr);
    if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
    const auto slot = static_cast<std::size_t>(checked(fd, "accept"));
    if (slot >= matched_.size()) matched_.resize(slot + 1);
    matched_[slot] = 0;
    watch(fd);
  }

  /// Returns false once the connection is over. The send blocks, which saves keeping a backlog.
  bool answer(int fd) {
    for (;;) {
      const ssize_t got = ::recv(fd, input_.data(), input_.size(), MSG_DONTWAIT);
      if (got <= 0) return got < 0 && errno == EAGAIN;
      const std::string_view bytes(input_.data(), got);
      const std::size_t size = countRequests(bytes, matched_[fd]) * kReply.size();
      if (size > 0 && closes_) {
        // MSG_MORE lets the FIN ride on the reply.
        ::send(fd, kLastReply.data(), kLastReply.size(), MSG_NOSIGNAL | MSG_MORE);
        return false;
      }
      if (size > 0 && ::send(fd, replies_.data(), size, MSG_NOSIGNAL) < 0) return false;
      if (bytes.size() < input_.size()) return true;
    }
  }

  int listener_;
  bool closes_;
  int epoll_ = checked(::epoll_create1(0), "epoll_create1");
  std::string replies_;
  std::vector<std::size_t> matched_;
  std::array<char, kReadSize> input_{};
};

}  // namespace

int main(int argc, char** argv) {
  const auto port = peer::parsePort(argc > 1 ? argv[1] : "0");
  const bool closes = argc > 2 && std::string_view(argv[2]) == "--close";
  if (argc > (closes ? 3 : 2) || !port) {
    std::fputs("usage: floor-peer [PORT [--close]]\n", stderr);
    return 2;
  }
  Floor(peer::listenOn(*port, SOCK_NONBLOCK), closes).run();
}
