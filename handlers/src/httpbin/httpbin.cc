#include "httpbin.h"

#include <gort/internal/http_status.h>
#include <gort/internal/memory_budget.h>

#include <set>
#include <string>

#include "../cors.h"
#include "../reply.h"

namespace gort::handlers::httpbin {
namespace {

struct Route {
  std::string_view pattern;
  void (*answer)(const Call&);
};

constexpr Route kRoutes[] = {
    {"GET /get", get},
    {"HEAD /head", get},
    {"POST /post", anything},
    {"PUT /put", anything},
    {"PATCH /patch", anything},
    {"DELETE /delete", anything},
    {"/anything", anything},
    {"/anything/", anything},
    {"/upload", upload},
    {"/trailers", trailers},
    {"/dump/request", dumpRequest},
    {"/headers", headers},
    {"/ip", ip},
    {"/user-agent", userAgent},
    {"/hostname", hostname},
    {"/version", version},
    {"/env", environment},

    {"/basic-auth/{user}/{password}", basicAuth},
    {"/hidden-basic-auth/{user}/{password}", hiddenBasicAuth},
    {"/digest-auth/{qop}/{user}/{password}", digestAuth},
    {"/digest-auth/{qop}/{user}/{password}/{algorithm}", digestAuth},
    {"/bearer", bearer},
    {"/cookies", cookies},
    {"/cookies/set", setCookies},
    {"/cookies/delete", deleteCookies},

    {"/cache", cache},
    {"/cache/", cacheFor},
    {"/etag/", etag},
    {"/range/", range},
    {"/gzip", gzipped},
    {"/deflate", deflated},
    {"/brotli", brotli},

    {"/status/", status},
    {"/unstable", unstable},
    {"/bytes/", bytes},
    {"/stream-bytes/", streamBytes},
    {"/response-headers", responseHeaders},
    {"/base64/", base64Text},
    {"/uuid", uuid},
    {"/redirect/", redirect},
    {"/relative-redirect/", relativeRedirect},
    {"/absolute-redirect/", absoluteRedirect},
    {"/redirect-to", redirectTo},

    {"/delay/", delay},
    {"/stream/", stream},
    {"/jsonl", jsonLines},
    {"/drip", drip},
    {"/sse", sse},

    {"/html", sample},
    {"/json", sample},
    {"/xml", sample},
    {"/robots.txt", sample},
    {"/deny", sample},
    {"GET /encoding/utf8", sample},
    {"GET /forms/post", sample},
    {"/image", image},
    {"/image/", image},
    {"/links/{n}", links},
    {"/links/{n}/{current}", links},
};

/// A bound on what a route makes of the query and the headers: lists, and JSON that holds each
/// twice.
std::size_t memoryForHead(const http::Request& request) noexcept {
  constexpr std::size_t kCopies = 8;
  return Form::memoryFor(request.query()) + request.headers().size() * kMemoryPerField +
         kCopies * request.head().size();
}

void notFound(const Call& call) { call.sendError(404); }

void serve(void (*answer)(const Call&), const Site& site, const http::Request& request,
           http::Response& response) {
  if (answer != sample) sandbox(response);  // which would keep a form from being sent
  http::detail::Reservation memory(request);
  memory.raiseTo(memoryForHead(request));
  const Form query(request.query());
  const std::span<const http::Param> fields = query.fields();
  if (allowOtherOrigins(request, response,
                        fields.first(answer == responseHeaders ? fields.size() : 0)))
    return;
  const Call call{request, response, query, site};
  try {
    answer(call);
  } catch (const http::Error& error) {
    if (error.status() != 400) throw;
    call.sendError(400, error.what());
  }
}

}  // namespace

void Call::sendError(int status, std::string_view detail) const {
  JsonObject error{{"status_code", static_cast<std::uint64_t>(status)},
                   {"error", http::detail::reasonPhrase(status)}};
  if (!detail.empty()) error.push_back({"detail", detail});
  response.status(status);
  sendJson(error);
}

void addRoutes(http::Server& server, const std::shared_ptr<const Site>& site) {
  const auto add = [&](std::string_view pattern, void (*answer)(const Call&)) {
    const auto handler = [site, answer](const http::Request& request, http::Response& response) {
      serve(answer, *site, request, response);
    };
    constexpr http::RouteOptions kAnySize{.stream = true, .maxBody = SIZE_MAX};
    const http::RouteOptions usual{.secretPath = pattern.find("-auth/") != std::string::npos};
    server.route(pattern, handler, answer == upload ? kAnySize : usual);
  };
  // With a part too few or too many these would be echoed, and a test of them would pass.
  std::set<std::string> misses{"/bearer/", "/cookies/"};
  for (const auto& [pattern, answer] : kRoutes) {
    add(pattern, answer);
    const std::string path(pattern.substr(pattern.find('/')));
    if (path != pattern) add("OPTIONS " + path, answer);
    if (const std::size_t open = path.find('{'); open != std::string::npos || path.ends_with('/')) {
      const std::string stem = path.substr(0, open);
      misses.insert({stem, stem.substr(0, stem.size() - 1)});
    }
  }
  for (const Route& route : kRoutes) misses.erase(std::string(route.pattern));
  for (const std::string& path : misses) add(path, notFound);
}

}  // namespace gort::handlers::httpbin
