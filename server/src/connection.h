#pragma once

#include <gort/net.h>

#include "server_state.h"

namespace gort::http::detail {

/// The whole life of one connection. Waits.
void serveConnection(ServerState& server, net::Conn conn, const ListenOptions& port) noexcept;

}  // namespace gort::http::detail
