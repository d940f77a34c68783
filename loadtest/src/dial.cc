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

std::vector<Endpoint> resolve(const Url& url, const Tls* tls) {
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
    endpoint.tls = tls;
  }
  ::freeaddrinfo(found);
  return endpoints;
}

/// Returns why it has failed, or nothing. `watch` then says what it waits for, if anything.
std::string advance(Channel& channel, pollfd& watch) {
  int error = 0;
  socklen_t size = sizeof error;
  checked(::getsockopt(channel.fd(), SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
  std::string fault =
      error != 0 ? std::generic_category().message(error) : channel.shakeHands().error;
  watch.events = channel.wantsRoom() ? POLLOUT : POLLIN;
  if (channel.isEstablished() || !fault.empty()) watch.fd = -1;
  return fault;
}

/// Adds those that are ready before none has been for `patience`. Returns why another is not.
std::string open(Foothold& foothold, std::size_t count, std::chrono::milliseconds patience) {
  std::string fault = std::generic_category().message(ETIMEDOUT);
  std::vector<Channel> pending;
  std::vector<pollfd> watches;
  for (std::size_t i = 0; i < count; ++i) {
    Dialed dialed = dial(foothold.endpoint);
    if (dialed.error != 0) fault = std::generic_category().message(dialed.error);
    if (dialed.error != 0) continue;
    watches.push_back({.fd = dialed.channel->fd(), .events = POLLOUT});
    pending.push_back(std::move(*dialed.channel));
  }
  Instant by = Clock::now() + patience;
  for (std::size_t left = pending.size(); left > 0 && Clock::now() < by;) {
    const auto time = std::chrono::ceil<std::chrono::milliseconds>(by - Clock::now());
    checked(::poll(watches.data(), watches.size(), static_cast<int>(std::max(time, 0ms).count())),
            "poll");
    for (std::size_t i = 0; i < watches.size(); ++i) {
      if (watches[i].revents == 0) continue;
      std::string own = advance(pending[i], watches[i]);
      if (watches[i].fd >= 0) continue;
      --left;
      by = Clock::now() + patience;
      own.empty() ? foothold.channels.push_back(std::move(pending[i])) : fault.swap(own);
    }
  }
  return fault;
}

}  // namespace

Dialed dial(const Endpoint& endpoint) {
  Fd socket(::socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket.get() < 0) return {.error = errno};
  const int on = 1;
  checked(::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
  const auto* address = reinterpret_cast<const sockaddr*>(&endpoint.address);
  if (::connect(socket.get(), address, endpoint.size) != 0 && errno != EINPROGRESS) {
    return {.error = errno};
  }
  return {Channel(std::move(socket), endpoint.tls)};
}

Foothold openConnections(const Options& options, std::size_t count) {
  const Url& url = options.urls.front();
  std::string fault;
  for (const Endpoint& endpoint : resolve(url, options.tls.get())) {
    Foothold foothold{endpoint};
    std::string own = open(foothold, 1, 5s);
    if (!foothold.channels.empty()) return open(foothold, count - 1, 1s), std::move(foothold);
    // That nobody listens on the host's other address tells least.
    if (fault.empty() || own != std::generic_category().message(ECONNREFUSED)) fault.swap(own);
  }
  throw std::runtime_error("cannot connect to " + url.authority + ": " + fault);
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
