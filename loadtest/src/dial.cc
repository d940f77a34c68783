#include "dial.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "clock.h"

namespace gort::load {
namespace {

using namespace std::chrono_literals;

std::vector<Endpoint> resolve(const Url& url) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(url.host.c_str(), url.port.c_str(), &hints, &found)) {
    throw std::runtime_error("cannot resolve " + url.host + ": " + ::gai_strerror(error));
  }
  std::vector<Endpoint> endpoints;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Endpoint& endpoint = endpoints.emplace_back();
    std::memcpy(&endpoint.address, entry->ai_addr, entry->ai_addrlen);
    endpoint.size = entry->ai_addrlen;
  }
  ::freeaddrinfo(found);
  return endpoints;
}

/// Returns 0 once the socket is connected, or an errno.
int awaitConnected(const Dialed& dialed, Instant by) {
  if (dialed.error != 0) return dialed.error;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(by - Clock::now());
  pollfd watch{.fd = dialed.socket.get(), .events = POLLOUT};
  if (checked(::poll(&watch, 1, static_cast<int>(std::max(left, 0ms).count())), "poll") == 0) {
    return ETIMEDOUT;
  }
  int error = 0;
  socklen_t size = sizeof error;
  checked(::getsockopt(watch.fd, SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
  return error;
}

void openMore(Foothold& foothold, std::size_t count) {
  std::vector<Dialed> pending(count);
  for (Dialed& dialed : pending) dialed = dial(foothold.endpoint);
  const Instant by = Clock::now() + 1s;
  for (Dialed& dialed : pending) {
    if (awaitConnected(dialed, by) == 0) foothold.sockets.push_back(std::move(dialed.socket));
  }
}

}  // namespace

Dialed dial(const Endpoint& endpoint) {
  Fd socket(::socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket.get() < 0) return {Fd(), errno};
  const int on = 1;
  checked(::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
  const auto* address = reinterpret_cast<const sockaddr*>(&endpoint.address);
  if (::connect(socket.get(), address, endpoint.size) != 0 && errno != EINPROGRESS) {
    return {Fd(), errno};
  }
  return {std::move(socket)};
}

Foothold openConnections(const Url& url, std::size_t count) {
  int error = 0;
  for (const Endpoint& endpoint : resolve(url)) {
    Dialed first = dial(endpoint);
    error = awaitConnected(first, Clock::now() + 5s);
    if (error != 0) continue;
    Foothold foothold{endpoint};
    foothold.sockets.push_back(std::move(first.socket));
    openMore(foothold, count - 1);
    return foothold;
  }
  throw std::system_error(error, std::generic_category(), "cannot connect to " + url.authority);
}

std::size_t makeRoomFor(std::size_t wanted) {
  constexpr rlim_t kOtherDescriptors = 16;
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = std::clamp<rlim_t>(wanted + kOtherDescriptors, limit.rlim_cur, limit.rlim_max);
  checked(::setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
  if (limit.rlim_cur <= kOtherDescriptors) throw std::runtime_error("ulimit -n is too low");
  return std::min<std::size_t>(wanted, limit.rlim_cur - kOtherDescriptors);
}

}  // namespace gort::load
