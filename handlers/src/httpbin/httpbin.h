// httpbin's routes, in the shapes of go-httpbin. httpbin.cc gives them their paths.
#pragma once

#include <gort/http.h>

#include <stop_token>
#include <string_view>

#include "../form.h"

namespace gort::handlers::httpbin {

inline constexpr std::string_view kJsonType = "application/json; charset=utf-8";
inline constexpr std::string_view kTextType = "text/plain; charset=utf-8";

/// One request to a route. The route refuses it by throwing http::Error, before it sets a header.
struct Call {
  const http::Request& request;
  http::Response& response;
  const Form& query;
  /// The path after the route's own part: the N of /status/N.
  std::string_view tail;
  /// Stops when the server begins to shut down.
  const std::stop_token& drain;

  /// Waits.
  void sendJson(std::string_view json) const {
    response.header("Content-Type", kJsonType).send(json);
  }
};

void addRoutes(http::Server& server);

// inspection.cc
void get(const Call& call);
void anything(const Call& call);
void headers(const Call& call);
void ip(const Call& call);
void userAgent(const Call& call);

// replies.cc
void status(const Call& call);
void bytes(const Call& call);
void responseHeaders(const Call& call);
void redirect(const Call& call);
void relativeRedirect(const Call& call);
void absoluteRedirect(const Call& call);

// streams.cc
void delay(const Call& call);
void stream(const Call& call);
void drip(const Call& call);
void sse(const Call& call);

}  // namespace gort::handlers::httpbin
