#include <arpa/inet.h>
#include <gort/net.h>

#include <cstring>

namespace gort::net {

Address::Address(const sockaddr& address) noexcept {
  if (address.sa_family == AF_INET) std::memcpy(&v4_, &address, sizeof v4_);
  if (address.sa_family != AF_INET6) return;
  sockaddr_in6 v6;
  std::memcpy(&v6, &address, sizeof v6);
  if (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) {
    v4_ = {
        .sin_family = AF_INET, .sin_port = v6.sin6_port, .sin_addr = {v6.sin6_addr.s6_addr32[3]}};
  } else {
    v6_ = v6;
  }
}

std::string Address::host() const {
  char text[INET6_ADDRSTRLEN] = "";
  const void* bytes =
      any_.sa_family == AF_INET ? &v4_.sin_addr : static_cast<const void*>(&v6_.sin6_addr);
  if (any_.sa_family != AF_UNSPEC) ::inet_ntop(any_.sa_family, bytes, text, sizeof text);
  return text;
}

std::uint16_t Address::port() const noexcept {
  return ntohs(any_.sa_family == AF_INET ? v4_.sin_port : v6_.sin6_port);
}

std::string Address::toString() const {
  const bool v6 = any_.sa_family == AF_INET6;
  return std::string(v6 ? "[" : "").append(host()).append(v6 ? "]:" : ":") + std::to_string(port());
}

bool Address::isLoopback() const noexcept {
  if (any_.sa_family == AF_INET) return ntohl(v4_.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  return any_.sa_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&v6_.sin6_addr);
}

socklen_t Address::nativeSize() const noexcept {
  return any_.sa_family == AF_INET ? sizeof v4_ : sizeof v6_;
}

}  // namespace gort::net
