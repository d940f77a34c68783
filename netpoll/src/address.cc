#include <arpa/inet.h>
#include <gort/net.h>

#include <cstring>

namespace gort::net {
namespace {

// An abstract one starts with a zero byte.
std::string_view nameOf(const sockaddr_un& address) noexcept {
  const std::string_view all(address.sun_path, sizeof address.sun_path);
  const std::string_view name = all.substr(0, all.find('\0', 1));
  return name.size() == 1 && name[0] == '\0' ? "" : name;
}

}  // namespace

Address::Address(const sockaddr& address) noexcept {
  if (address.sa_family == AF_INET) std::memcpy(&v4_, &address, sizeof v4_);
  if (address.sa_family == AF_UNIX) std::memcpy(&unix_, &address, sizeof unix_);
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
  if (isUnix()) {
    const std::string_view name = nameOf(unix_);
    if (!name.starts_with('\0')) return "unix:" + std::string(name);
    return "unix:@" + std::string(name.substr(1));
  }
  char text[INET6_ADDRSTRLEN] = "";
  const void* bytes =
      any_.sa_family == AF_INET ? &v4_.sin_addr : static_cast<const void*>(&v6_.sin6_addr);
  if (any_.sa_family != AF_UNSPEC) ::inet_ntop(any_.sa_family, bytes, text, sizeof text);
  return text;
}

std::uint16_t Address::port() const noexcept {
  if (isUnix()) return 0;
  return ntohs(any_.sa_family == AF_INET ? v4_.sin_port : v6_.sin6_port);
}

std::string Address::toString() const {
  if (isUnix()) return host();
  const bool v6 = any_.sa_family == AF_INET6;
  return std::string(v6 ? "[" : "").append(host()).append(v6 ? "]:" : ":") + std::to_string(port());
}

bool Address::isLoopback() const noexcept {
  if (any_.sa_family == AF_INET) return ntohl(v4_.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  if (isUnix()) return true;
  return any_.sa_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&v6_.sin6_addr);
}

socklen_t Address::nativeSize() const noexcept {
  if (isUnix())
    return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + nameOf(unix_).size());
  return any_.sa_family == AF_INET ? sizeof v4_ : sizeof v6_;
}

}  // namespace gort::net
