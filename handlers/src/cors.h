// Lets a page of any origin use the routes that test a client, and read all of their replies.
//
// Not chosen: allowing credentials, as go-httpbin does. Any site could then read, from /headers,
// the cookies that its visitor has for our host.
#pragma once

#include <gort/http.h>

#include <span>

namespace gort::handlers {

/// Returns true if the request is a browser's preflight, which is answered by that. The headers
/// that the client has asked for are `named`, for browsers that know no wildcard.
bool allowOtherOrigins(const http::Request& request, http::Response& response,
                       std::span<const http::Param> named = {});

http::Handler forAnyOrigin(http::Handler handler);

}  // namespace gort::handlers
