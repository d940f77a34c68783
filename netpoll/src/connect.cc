// How connections come about: listen, accept and dial.
#include <gort/internal/syscall.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstring>

#include "poll_desc.h"
#include "resolve.h"

namespace gort::net {

using namespace detail;
using gort::detail::rawSyscall;

namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

union AnyAddress {
  sockaddr_un widest{};
  sockaddr any;
};

void setOption(const Socket& socket, int level, int name, int value) noexcept {
  rawSyscall(SYS_setsockopt, socket->fd(), level, name, &value, sizeof value);
}

Result<Socket> openSocket(const Address& address) noexcept {
  const long fd = rawSyscall(SYS_socket, address.native().sa_family, SOCK_STREAM | kSocketFlags, 0);
  if (fd < 0) return systemError(fd);
  Result<Socket> socket = PollDesc::adopt(static_cast<int>(fd));
  // Accepted connections inherit it from their listener.
  if (socket) setOption(*socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

// On the listener, since a connection's first bytes may come before it is accepted.
void stampArrivals(const Socket& listener, bool isUnix) noexcept {
  if (!isUnix) setOption(listener, SOL_SOCKET, SO_TIMESTAMPNS, 1);
}

Address localAddressOf(const Socket& socket) noexcept {
  const PollDesc::Use use(socket);
  AnyAddress address;
  socklen_t size = sizeof address;
  if (use) rawSyscall(SYS_getsockname, use->fd(), &address, &size);
  return Address(address.any);
}

// accept(2) passes on errors that belong to the queued connection, and not to the listener.
bool isConnectionsOwnFault(long error) noexcept {
  constexpr int kFaults[] = {ECONNABORTED, EPROTO,       ENETDOWN,    ENOPROTOOPT, EHOSTDOWN,
                             ENONET,       EHOSTUNREACH, ENETUNREACH, EINTR};
  return std::ranges::find(kFaults, -error) != std::end(kFaults);
}

// accept(2) builds a whole socket before it finds the queue empty, which costs several times as
// much as asking first. So ask, unless the queue has just been emptied or is proving long.
long takeConnection(PollDesc& listener, AnyAddress& peer) noexcept {
  constexpr std::uint32_t kRush = 8;
  const Section section(MayMove::kYes);
  std::uint32_t& taken = listener.acceptedInARow;
  pollfd queue{listener.fd(), POLLIN, 0};
  timespec noWait{};
  const bool empty =
      taken > 0 && taken < kRush && rawSyscall(SYS_ppoll, &queue, 1, &noWait, nullptr, 0) == 0;
  socklen_t size = sizeof peer;
  const long fd = empty ? -EAGAIN : rawSyscall(SYS_accept4, queue.fd, &peer, &size, kSocketFlags);
  taken = fd >= 0 ? taken + 1 : 0;
  return fd;
}

// If nothing listens on a local port, the kernel may pick that same port as the source, and TCP's
// simultaneous open then joins the socket to itself.
bool reachedItself(const Socket& socket) noexcept {
  if (socket->peer().isUnix()) return false;
  AnyAddress local;
  AnyAddress peer;
  socklen_t size = sizeof local;
  rawSyscall(SYS_getsockname, socket->fd(), &local, &size);
  if (Address(local.any).port() != socket->peer().port()) return false;
  rawSyscall(SYS_getpeername, socket->fd(), &peer, &size);
  return std::memcmp(&local, &peer, size) == 0;
}

std::size_t queueLength(const PollDesc& listener) noexcept {
  tcp_info info{};
  socklen_t size = sizeof info;
  rawSyscall(SYS_getsockopt, listener.fd(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return info.tcpi_unacked;  // that is its meaning for a listener
}

// Null for any other address.
const char* fileOf(const Address& address) noexcept {
  const char* path = reinterpret_cast<const sockaddr_un&>(address.native()).sun_path;
  return address.isUnix() && path[0] != '\0' ? path : nullptr;
}

// Left by a process that did not get to remove it.
bool removeStaleFile(const Address& address) {
  struct stat file {};
  return fileOf(address) != nullptr && ::lstat(fileOf(address), &file) == 0 &&
         S_ISSOCK(file.st_mode) && dial(address).error() == std::errc::connection_refused &&
         ::unlink(fileOf(address)) == 0;
}

// The descriptor stays open until a parked accept() has run, which may take long.
void stopListening(const PollDesc& listener) noexcept {
  if (listener.shared() || listener.hasBeenForked()) return;
  // First, since a successor would take it for stale and put its own there.
  if (const char* file = fileOf(listener.peer())) ::unlink(file);
  rawSyscall(SYS_shutdown, listener.fd(), SHUT_RD);
}

}  // namespace

Address Conn::localAddress() const noexcept { return localAddressOf(socket_); }
Address Listener::address() const noexcept { return localAddressOf(socket_); }

void Listener::close() noexcept {
  const PollDesc::Use use(socket_);
  if (!use) return;
  use->close();
  stopListening(*use);
}

std::size_t Listener::drain(const std::function<void(Conn)>& take) noexcept {
  const PollDesc::Use use(socket_);
  if (!use) return 0;
  use->close();
  if (use->shared()) return 0;
  // Without the reader's lock, which a parked accept() keeps until it has run.
  constexpr int kBeyondAnyQueue = 1 << 18;  // so that a flood cannot keep the port open
  std::size_t lost = 0;
  for (int i = 0; i < kBeyondAnyQueue; ++i) {
    AnyAddress peer;
    socklen_t size = sizeof peer;
    const long fd = rawSyscall(SYS_accept4, use->fd(), &peer, &size, kSocketFlags);
    if (fd < 0 && isConnectionsOwnFault(fd)) continue;
    if (fd < 0) {
      if (fd != -EAGAIN) lost += queueLength(*use);
      break;
    }
    if (Result<Conn> conn = accepted(fd, peer.any)) {
      take(*std::move(conn));
    } else {
      ++lost;
    }
  }
  stopListening(*use);
  return lost;
}

Result<Conn> Listener::accepted(long descriptor, const sockaddr& peer) noexcept {
  Result<Socket> socket = PollDesc::adopt(static_cast<int>(descriptor));
  if (!socket) return socket.error();
  (*socket)->setPeer(Address(peer));
  return Conn(*std::move(socket));
}

Result<Conn> Listener::accept(const Deadline& by) {
  const SideLock side(socket_, kRead, by);
  if (side.error()) return side.error();
  for (;;) {
    AnyAddress peer;
    const long fd = takeConnection(*side, peer);
    if (fd >= 0) return accepted(fd, peer.any);
    if (side->closed()) return std::errc::operation_canceled;
    if (isConnectionsOwnFault(fd)) continue;
    if (fd != -EAGAIN) return systemError(fd);
    if (const Result<> waited = side->wait(kRead, by); !waited) return waited.error();
  }
}

Result<Listener> listen(const Address& address) {
  Result<Socket> socket = openSocket(address);
  if (!socket) return socket.error();
  setOption(*socket, SOL_SOCKET, SO_REUSEADDR, 1);
  stampArrivals(*socket, address.isUnix());
  if (address.native().sa_family == AF_INET6) setOption(*socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  const int fd = (*socket)->fd();
  const auto bind = [&] {
    return rawSyscall(SYS_bind, fd, &address.native(), address.nativeSize());
  };
  long result = bind();
  if (result == -EADDRINUSE && removeStaleFile(address)) result = bind();
  (*socket)->setPeer(address);
  if (result == 0) result = rawSyscall(SYS_listen, fd, INT_MAX);  // capped by net.core.somaxconn
  if (result < 0) return systemError(result);
  return Listener(*std::move(socket));
}

Result<Listener> adoptListener(int descriptor) {
  const auto option = [descriptor](int name) {
    int value = 0;
    socklen_t size = sizeof value;
    rawSyscall(SYS_getsockopt, descriptor, SOL_SOCKET, name, &value, &size);
    return value;
  };
  const bool isUnix = option(SO_DOMAIN) == AF_UNIX && option(SO_TYPE) == SOCK_STREAM;
  if ((option(SO_PROTOCOL) != IPPROTO_TCP && !isUnix) || option(SO_ACCEPTCONN) == 0)
    return systemError(-EINVAL);
  const int on = 1;
  rawSyscall(SYS_ioctl, descriptor, FIONBIO, &on);
  Result<Socket> socket = PollDesc::adopt(descriptor, /*shared=*/true);
  if (!socket) return socket.error();
  setOption(*socket, IPPROTO_TCP, TCP_NODELAY, 1);
  stampArrivals(*socket, isUnix);
  return Listener(*std::move(socket));
}

Result<Listener> listen(std::string_view address) {
  if (const auto local = parseUnixAddress(address))
    return *local ? listen(**local) : local->error();
  const Result<HostPort> split = splitHostPort(address);
  if (!split) return split.error();
  const auto listenOn = [&](const std::string& host) -> Result<Listener> {
    const auto found = resolve(host, split->port, {});
    if (!found) return found.error();
    // Of a name's addresses, IPv4 is the one that every client can reach.
    const auto v4 = std::ranges::find(*found, AF_INET,
                                      [](const Address& each) { return each.native().sa_family; });
    return listen(v4 != found->end() ? *v4 : found->front());
  };
  if (split->host != "") return listenOn(split->host.value_or("127.0.0.1"));
  Result<Listener> both = listenOn("::");
  return both.error() == std::errc::address_family_not_supported ? listenOn("0.0.0.0")
                                                                 : std::move(both);
}

Result<Conn> dial(const Address& address, const Deadline& by) {
  if (const std::error_code error = by.error()) return error;
  Result<Socket> socket = openSocket(address);
  if (!socket) return socket.error();
  (*socket)->setPeer(address);
  {
    const SideLock side(*socket, kWrite, by);
    // Asking again tells how the attempt stands, whatever woke us.
    for (;;) {
      const long result =
          rawSyscall(SYS_connect, side->fd(), &address.native(), address.nativeSize());
      if (result == 0 || result == -EISCONN) break;
      if (result != -EINPROGRESS && result != -EALREADY && result != -EINTR) {
        return systemError(result);
      }
      if (const Result<> waited = side->wait(kWrite, by); !waited) return waited.error();
    }
  }
  if (reachedItself(*socket)) {
    const linger reset{.l_onoff = 1};  // TIME_WAIT would keep the port from the awaited server
    rawSyscall(SYS_setsockopt, (*socket)->fd(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    return std::errc::connection_refused;
  }
  return Conn(*std::move(socket));
}

Result<Conn> dial(std::string_view address, const Deadline& by) {
  if (const auto local = parseUnixAddress(address))
    return *local ? dial(**local, by) : local->error();
  const Result<HostPort> split = splitHostPort(address);
  if (!split) return split.error();
  const std::string host = split->host.value_or("");
  const auto found = resolve(host.empty() ? "127.0.0.1" : host, split->port, by);
  if (!found) return found.error();

  std::error_code first;
  for (auto left = std::ssize(*found); const Address& each : *found) {
    // An address that never answers must leave time for the others.
    Clock::time_point until = by.at();
    if (until != Clock::time_point::max()) until -= (until - Clock::now()) / left * (left - 1);
    --left;
    Result<Conn> conn = dial(each, {until, by.stopToken()});
    if (conn) return conn;
    if (const std::error_code error = by.error()) return error;
    if (!first) first = conn.error();
  }
  return first;
}

}  // namespace gort::net
