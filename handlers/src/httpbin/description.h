// A request in go-httpbin's terms. Whatever is not UTF-8 becomes a data URL.
#pragma once

#include <gort/http.h>

#include <span>
#include <string>

#include "../json.h"
#include "content.h"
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

/// The JSON of /get, with `more` at its end.
std::string describe(const Call& call, const JsonObject& more = {});

/// Replies with the JSON of /post. Waits.
void sendDescription(const Call& call, const Content& content);

}  // namespace gort::handlers::httpbin
