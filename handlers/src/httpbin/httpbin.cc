#include "httpbin.h"

#include <gort/internal/memory_budget.h>

#include <string>

#include "../json.h"
#include "../reply.h"

namespace gort::handlers::httpbin {
namespace {

struct Route {
  std::string_view method;  ///< Empty for any.
  std::string_view path;
  void (*answer)(const Call&);
};

constexpr Route kRoutes[] = {
    {"GET", "/get", get},
    {"POST", "/post", anything},
    {"PUT", "/put", anything},
    {"PATCH", "/patch", anything},
    {"DELETE", "/delete", anything},
    {"", "/anything", anything},
    {"", "/anything/", anything},
    {"", "/headers", headers},
    {"", "/ip", ip},
    {"", "/user-agent", userAgent},
    {"", "/status/", status},
    {"", "/bytes/", bytes},
    {"", "/response-headers", responseHeaders},
    {"", "/redirect/", redirect},
    {"", "/relative-redirect/", relativeRedirect},
    {"", "/absolute-redirect/", absoluteRedirect},
    {"", "/delay/", delay},
    {"", "/stream/", stream},
    {"", "/drip", drip},
    {"", "/sse", sse},
};

/// Answers a browser that asks whether a page of another origin may make a request.
bool allowPreflight(const http::Request& request, http::Response& response) {
  if (request.method() != "OPTIONS" || !request.header("Access-Control-Request-Method"))
    return false;
  response.header("Access-Control-Allow-Methods", "GET, POST, HEAD, PUT, DELETE, PATCH, OPTIONS")
      .header("Access-Control-Max-Age", "3600");
  if (const auto wanted = request.header("Access-Control-Request-Headers")) {
    response.header("Access-Control-Allow-Headers", *wanted);
  }
  return true;
}

/// A bound on what a route makes of the query and the headers: lists, and JSON that holds each
/// twice.
std::size_t memoryForHead(const http::Request& request) noexcept {
  constexpr std::size_t kCopies = 8;
  return Form::memoryFor(request.query()) + request.headers().size() * kMemoryPerField +
         kCopies * request.head().size();
}

void serve(const Route& route, const std::stop_token& drain, const http::Request& request,
           http::Response& response) {
  // Not chosen: allowing credentials, as go-httpbin does. Any site could then read, from /headers,
  // the cookies that its visitor has for our host.
  sandbox(response).header("Access-Control-Allow-Origin", "*");
  if (allowPreflight(request, response)) return;
  try {
    http::detail::Reservation memory(request);
    memory.raiseTo(memoryForHead(request));
    const Form query(request.query());
    route.answer({request, response, query, request.path().substr(route.path.size()), drain});
  } catch (const http::Error& error) {
    if (error.status() != 400) throw;
    response.status(400)
        .header("Content-Type", kJsonType)
        .send(toJson({{"status_code", std::uint64_t{400}},
                      {"error", "Bad Request"},
                      {"detail", error.what()}},
                     JsonLayout::kIndented));
  }
}

}  // namespace

void addRoutes(http::Server& server) {
  for (const Route& route : kRoutes) {
    const auto handler = [&route, drain = server.drainToken()](const http::Request& request,
                                                               http::Response& response) {
      serve(route, drain, request, response);
    };
    const std::string path(route.path);
    if (route.method.empty()) {
      server.route(path, handler);
    } else {
      server.route(std::string(route.method) + ' ' + path, handler);
      server.route("OPTIONS " + path, handler);
    }
  }
}

}  // namespace gort::handlers::httpbin
