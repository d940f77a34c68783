// A request in go-httpbin's terms. Whatever is not UTF-8 becomes a data URL.
#pragma once

#include <gort/http.h>

#include <span>
#include <string>

#include "../json.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {

JsonLists listsOf(std::span<const http::Param> fields);

/// Under names in Go's letter case, as in `X-Request-Id`.
JsonLists headersOf(const http::Request& request);

/// The client's address, or the one that a proxy says it has.
std::string originOf(const http::Request& request);

/// The scheme and host that the client used, as in `https://host:8443`.
std::string siteOf(const http::Request& request);

std::string urlOf(const http::Request& request);

enum class Body : bool { kLeaveOut, kInclude };

/// The JSON of /get, or with the body that of /post.
/// Throws: http::Error 400 for a body that is not what its Content-Type says.
std::string describe(const Call& call, Body body);

}  // namespace gort::handlers::httpbin
