// The end of a connection. A closed socket answers any input with a reset, which drops what the
// kernel has yet to deliver. So the socket stays open, and its input is read and dropped.
#pragma once

#include <gort/net.h>

#include <span>

#include "server_state.h"

namespace gort::http::detail {

/// Whether the client sends while it reads, as over HTTP/2. It would then run into the reset with
/// a reply half read, so a shutdown does not hurry it.
enum class Answers : bool { kNo, kYes };

/// After shutdownWrite(). Returns when the client has everything and has stopped sending, or has
/// gone. Fails: timed_out, if it has stopped taking what it is owed. Waits.
Result<> linger(const ServerState& server, net::Conn& socket, std::span<char> sink,
                Answers answers = Answers::kNo);

}  // namespace gort::http::detail
