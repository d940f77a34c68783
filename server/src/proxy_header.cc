#include "proxy_header.h"

#include <arpa/inet.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace gort::http::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kTextStart = "PROXY ";
constexpr std::size_t kLongestText = 107;
constexpr std::string_view kBinaryStart = "\r\n\r\n\0\r\nQUIT\n"sv;
constexpr std::size_t kBinaryHead = 16;

ProxyHeader malformed(std::string_view cause) noexcept { return {.fault = cause}; }

/// `host` and `port` are in network order.
net::Address addressOf(int family, const void* host, const void* port) noexcept {
  union {
    sockaddr_in6 v6{};
    sockaddr_in v4;
    sockaddr any;
  } address;
  address.any.sa_family = static_cast<sa_family_t>(family);
  if (family == AF_INET) {
    std::memcpy(&address.v4.sin_addr, host, sizeof(in_addr));
    std::memcpy(&address.v4.sin_port, port, sizeof(in_port_t));
  } else {
    std::memcpy(&address.v6.sin6_addr, host, sizeof(in6_addr));
    std::memcpy(&address.v6.sin6_port, port, sizeof(in_port_t));
  }
  return net::Address(address.any);
}

std::optional<net::Address> parseAddress(int family, std::string_view host,
                                         std::string_view port) noexcept {
  std::array<char, kLongestText> text{};
  host.copy(text.data(), text.size() - 1);
  in6_addr bytes{};
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.begin(), port.end(), number);
  if (::inet_pton(family, text.data(), &bytes) != 1 || error != std::errc() || end != port.end()) {
    return std::nullopt;
  }
  number = htons(number);
  return addressOf(family, &bytes, &number);
}

ProxyHeader parseText(std::string_view line) noexcept {
  if (!line.ends_with("\r\n")) return malformed("the PROXY line does not end in CRLF in 107 bytes");
  line = line.substr(kTextStart.size(), line.size() - kTextStart.size() - 2);
  const std::string_view kind = takeUntil(line, ' ');
  if (kind == "UNKNOWN") return {};
  if (kind != "TCP4" && kind != "TCP6") return malformed("the PROXY line has no known protocol");
  const int family = kind == "TCP4" ? AF_INET : AF_INET6;
  const std::string_view from = takeUntil(line, ' ');
  const std::string_view to = takeUntil(line, ' ');
  const auto client = parseAddress(family, from, takeUntil(line, ' '));
  if (!client || !parseAddress(family, to, line)) {
    return malformed("the PROXY line has a bad address or port");
  }
  return {.client = client};
}

/// Of a header that may go on with options, none of which we use.
ProxyHeader parseBinary(std::string_view bytes) noexcept {
  constexpr char kLocal = 0x20, kProxied = 0x21, kTcp4 = 0x11, kTcp6 = 0x21;
  const char command = bytes[kBinaryStart.size()], kind = bytes[kBinaryStart.size() + 1];
  if (command != kLocal && command != kProxied) {
    return malformed("the PROXY header has an unknown version or command");
  }
  if (command == kLocal || (kind != kTcp4 && kind != kTcp6)) return {};
  const std::size_t host = kind == kTcp4 ? sizeof(in_addr) : sizeof(in6_addr);
  bytes.remove_prefix(kBinaryHead);
  if (bytes.size() < 2 * (host + sizeof(in_port_t))) {
    return malformed("the PROXY header is too short for its addresses");
  }
  return {.client = addressOf(kind == kTcp4 ? AF_INET : AF_INET6, bytes.data(), &bytes[2 * host])};
}

bool mayStartWith(std::string_view bytes, std::string_view start) noexcept {
  return bytes.starts_with(start) || start.starts_with(bytes);
}

/// The header's size, as far as its first bytes tell. 0 if they are none's.
std::size_t sizeOf(std::string_view bytes) noexcept {
  if (mayStartWith(bytes, kTextStart)) return std::min(bytes.find('\n'), kLongestText - 1) + 1;
  if (!mayStartWith(bytes, kBinaryStart)) return 0;
  if (bytes.size() < kBinaryHead) return kBinaryHead;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  return kBinaryHead + (byte(kBinaryHead - 2) << 8 | byte(kBinaryHead - 1));
}

Result<std::size_t> peek(net::Conn& socket, std::span<char> into, const Deadline& by) {
  for (;;) {
    if (const Result<> waited = socket.waitReadable(by); !waited) return waited.error();
    const Result<std::size_t> size = socket.tryPeek(into);
    if (size.error() != std::errc::operation_would_block) return size;
  }
}

}  // namespace

Result<ProxyHeader> readProxyHeader(net::Conn& socket, const Deadline& by) {
  constexpr std::size_t kKept = 128;  // the rest is read over what follows these
  std::array<char, 1024> buffer;
  std::size_t taken = 0;
  for (std::size_t whole = 1; taken < whole;) {
    const std::size_t kept = std::min(taken, kKept);
    const std::span<char> room = std::span(buffer).subspan(kept);
    const Result<std::size_t> seen = peek(socket, room, by);
    if (!seen) return seen.error();
    if (*seen == 0 && taken == 0) return std::errc::connection_aborted;
    if (*seen == 0) return malformed("the connection ended within its PROXY header");
    whole = sizeOf({buffer.data(), kept + *seen});
    if (whole == 0) return malformed("the port expects the PROXY protocol, and this is not it");
    const Result<std::size_t> size = socket.tryRead(room.first(std::min(*seen, whole - taken)));
    if (!size) return size.error();
    taken += *size;
  }
  const std::string_view header(buffer.data(), std::min(taken, kKept));
  return header.starts_with(kTextStart) ? parseText(header) : parseBinary(header);
}

}  // namespace gort::http::detail
