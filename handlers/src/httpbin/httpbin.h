// httpbin's routes, in the shapes of go-httpbin. httpbin.cc gives them their paths.
#pragma once

#include <gort/http.h>

#include <memory>
#include <string_view>

#include "../content_type.h"
#include "../form.h"
#include "../json.h"
#include "../site.h"

namespace gort::handlers::httpbin {

inline constexpr std::string_view kJsonType = "application/json; charset=utf-8";
inline constexpr std::string_view kTextType = "text/plain; charset=utf-8";
inline constexpr std::string_view kHtmlType = "text/html; charset=utf-8";

/// One request to a route. The route refuses it by throwing http::Error, before it sets a header.
struct Call {
  const http::Request& request;
  http::Response& response;
  const Form& query;
  const Site& site;

  /// What a wildcard of the route has matched. `name` is how a refusal calls it.
  Argument segment(std::string_view wildcard, std::string_view name) const noexcept {
    return {name, request.pathValue(wildcard)};
  }
  /// The path after a route that ends in a slash: the N of /status/N.
  Argument tail(std::string_view name) const noexcept {
    return {name, request.path().substr(request.pattern().size())};
  }

  // Each of these waits.

  void send(std::string_view type, std::string_view body) const {
    response.header("Content-Type", type).send(body);
  }
  void sendJson(const JsonObject& object) const {
    send(kJsonType, toJson(object, JsonLayout::kIndented));
  }
  /// In go-httpbin's shape.
  void sendError(int status, std::string_view detail = {}) const;
};

void addRoutes(http::Server& server, const std::shared_ptr<const Site>& site);

// auth.cc
void basicAuth(const Call& call);
void hiddenBasicAuth(const Call& call);
void bearer(const Call& call);
void digestAuth(const Call& call);

// caching.cc
void cache(const Call& call);
void cacheFor(const Call& call);
void etag(const Call& call);
void range(const Call& call);

// compression.cc
void gzipped(const Call& call);
void deflated(const Call& call);
void brotli(const Call& call);

// cookies.cc
void cookies(const Call& call);
void setCookies(const Call& call);
void deleteCookies(const Call& call);

// inspection.cc
void get(const Call& call);
void anything(const Call& call);
void upload(const Call& call);
void trailers(const Call& call);
void dumpRequest(const Call& call);
void headers(const Call& call);
void ip(const Call& call);
void userAgent(const Call& call);
void hostname(const Call& call);
void version(const Call& call);
void environment(const Call& call);

// redirects.cc
void redirect(const Call& call);
void relativeRedirect(const Call& call);
void absoluteRedirect(const Call& call);
void redirectTo(const Call& call);

// replies.cc
void status(const Call& call);
void unstable(const Call& call);
void bytes(const Call& call);
void streamBytes(const Call& call);
void responseHeaders(const Call& call);
void base64Text(const Call& call);
void uuid(const Call& call);

// samples.cc
void sample(const Call& call);
void image(const Call& call);
void links(const Call& call);

// streams.cc
void delay(const Call& call);
void stream(const Call& call);
void jsonLines(const Call& call);
void drip(const Call& call);
void sse(const Call& call);

}  // namespace gort::handlers::httpbin
