// The PROXY protocol, versions 1 and 2: the header with which a proxy says whose connection it is.
#pragma once

#include <gort/net.h>

#include <optional>
#include <string>

namespace gort::http::detail {

struct ProxyHeader {
  /// Absent if the proxy speaks for itself, as in a health check, or of no TCP connection.
  std::optional<net::Address> client;
  /// Empty, or why the header is refused.
  std::string_view fault;
};

/// Reads the header, and not a byte more. Waits. Fails: as a read does, and with
/// connection_aborted if the peer ends without sending anything.
Result<ProxyHeader> readProxyHeader(net::Conn& socket, const Deadline& by);

}  // namespace gort::http::detail
