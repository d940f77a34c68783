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

/// The JSON of /get.
std::string describe(const Call& call);

/// Replies with the JSON of /post: `object` from describe(), and the content. Waits.
void sendDescription(const Call& call, const std::string& object, const Content& content);

}  // namespace gort::handlers::httpbin
