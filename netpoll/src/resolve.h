// From `host:port` text to addresses.
#pragma once

#include <gort/net.h>

#include <vector>

namespace gort::net::detail {

struct HostPort {
  /// Absent for `8080`, and empty for `:8080`.
  std::optional<std::string> host;
  std::uint16_t port = 0;
};

/// Nothing unless it starts with `unix:`. Fails: invalid_argument, or filename_too_long.
std::optional<Result<Address>> parseUnixAddress(std::string_view text) noexcept;

/// Fails: invalid_argument.
Result<HostPort> splitHostPort(std::string_view text);

/// At least one address, in the resolver's order. Waits, unless the host is a number.
Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port,
                                     const Deadline& by);

}  // namespace gort::net::detail
