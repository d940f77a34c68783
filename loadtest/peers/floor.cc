// The floor: the least that the kernel charges for an HTTP exchange. One thread, one recv and one
// send for each batch, and a fixed reply for every blank line. It parses nothing, so it is no
// server: requests must have no body.
//
// Usage: floor-peer [PORT [--close]]. It listens on 127.0.0.1, on a free port by default. With
// --close, it ends each connection after one reply, since it cannot read `Connection: close`.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr std::string_view kReply = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
constexpr std::string_view kLastReply =
    "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
constexpr std::string_view kEndOfHead = "\r\n\r\n";
constexpr std::size_t kReadSize = 16384;

int checked(int result, const char* call) {
  if (result >= 0) return result;
  std::perror(call);
  std::exit(1);
}

int listenOn(std::uint16_t port) {
  const int fd = checked(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  const int on = 1;
  checked(::setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "SO_REUSEADDR");
  checked(::setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");  // inherited
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  checked(::bind(fd, reinterpret_cast<sockaddr*>(&address), size), "bind");
  checked(::listen(fd, SOMAXCONN), "listen");
  checked(::getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  std::fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
  return fd;
}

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
  const std::string_view text = argc > 1 ? argv[1] : "0";
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  const bool closes = argc > 2 && std::string_view(argv[2]) == "--close";
  if (argc > (closes ? 3 : 2) || error != std::errc() || end != text.data() + text.size()) {
    std::fputs("usage: floor-peer [PORT [--close]]\n", stderr);
    return 2;
  }
  Floor(listenOn(port), closes).run();
}
