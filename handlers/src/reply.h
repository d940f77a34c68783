// Steps that the replies of several routes share.
#pragma once

#include <gort/http.h>

#include <span>
#include <string_view>

namespace gort::handlers {

/// For content that the client chose: a browser must not run it in our origin.
inline http::Response& sandbox(http::Response& response) {
  return response.header("X-Content-Type-Options", "nosniff")
      .header("Content-Security-Policy", "sandbox");
}

/// Counts the request under nginx's status for one whose client left before its reply.
inline void abandon(http::Response& response) { response.status(499).closeConnection(); }

/// Throws: http::Error 400 for a header that is malformed, or would break the reply's framing.
void checkRequested(const http::Param& header);

/// Adds the headers that the client asked for, or none of them. Returns whether one is
/// Content-Type. Throws: as checkRequested().
bool addRequestedHeaders(http::Response& response, std::span<const http::Param> headers);

}  // namespace gort::handlers
