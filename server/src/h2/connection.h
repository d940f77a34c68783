#pragma once

#include <string_view>

#include "arrival.h"
#include "block_pool.h"
#include "server_state.h"
#include "transport.h"

namespace gort::http::detail::h2 {

/// The first line that a client sends.
inline constexpr std::string_view kPrefaceLine = "PRI * HTTP/2.0\r\n";

/// What has been read of a connection before it was known to speak HTTP/2.
struct EarlyInput {
  Block block;
  std::size_t size = 0;
  Arrival arrival;
};

/// The rest of a connection's life. It calls none of the user's code, so a shallow stack will do.
/// A shutdown spares it until `graceEnds`, for its first request. Waits.
void serveConnection(ServerState& server, Transport& transport, Roster::Entry& entry,
                     EarlyInput early, Clock::time_point graceEnds, RequestId firstId) noexcept;

}  // namespace gort::http::detail::h2
