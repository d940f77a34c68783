#include "router.h"

#include <gort/internal/http_text.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gort::http::detail {
namespace {

void sendText(Response& response, int status, std::string_view text) {
  response.status(status).header("Content-Type", "text/plain; charset=utf-8").send(text);
}

Route methodNotAllowed(const std::vector<Route>& routes) {
  const bool hasHead = std::any_of(routes.begin(), routes.end(),
                                   [](const Route& route) { return route.method == "HEAD"; });
  std::string allow;
  for (const Route& route : routes) {
    allow += (allow.empty() ? "" : ", ") + route.method;
    if (route.method == "GET" && !hasHead) allow += ", HEAD";
  }
  const auto handler = [allow](const Request&, Response& response) {
    sendText(response.header("Allow", allow), 405, "this path takes only " + allow + '\n');
  };
  return {{}, handler, {.quick = true}};
}

}  // namespace

Router::Router() {
  const auto notFound = [](const Request&, Response& response) {
    sendText(response, 404, "no route has this path\n");
  };
  notFound_ = {{}, notFound, {.quick = true}};
  resourceFor("*").routes.push_back({{}, [](const Request&, Response&) {}, {.quick = true}});
}

void Router::add(std::string_view pattern, Handler handler, RouteOptions options) {
  const auto reject = [&](const char* why) {
    throw std::invalid_argument("Server::route: \"" + printable(pattern) + "\" " + why);
  };
  std::string_view method;
  std::string_view path = pattern;
  if (const std::size_t size = kTokenChars.prefix(pattern);
      size > 0 && pattern.substr(size).starts_with(' ')) {
    method = pattern.substr(0, size);
    path = pattern.substr(size + 1);
  }
  if (!path.starts_with('/')) reject("is not of the form /path or METHOD /path");
  if (!handler) reject("has no handler");

  Resource& resource = resourceFor(path);
  for (const Route& route : resource.routes) {
    if (route.method == method) reject("has a handler already");
  }
  resource.routes.push_back({std::string(method), std::move(handler), options});
  resource.otherMethods = methodNotAllowed(resource.routes);
}

Router::Resource& Router::resourceFor(std::string_view path) {
  Resource& resource = resources_[std::string(path)];
  if (!resource.times) resource.times = std::make_unique<RouteTimes>(path);
  longestPath_ = std::max(longestPath_, path.size());
  return resource;
}

const Route& Router::choose(const Resource& resource, std::string_view method) noexcept {
  const Route* best = &resource.otherMethods;
  for (const Route& route : resource.routes) {
    if (route.method.empty()) {
      if (best == &resource.otherMethods) best = &route;
    } else if (route.method == method) {
      return route;
    } else if (route.method == "GET" && method == "HEAD") {
      best = &route;
    }
  }
  return *best;
}

Router::Match Router::find(std::string_view method, std::string_view path) const noexcept {
  // The path itself, then each of its beginnings that ends in a slash. (npos + 1 is 0.)
  if (path.size() > longestPath_) path = path.substr(0, path.rfind('/', longestPath_ - 1) + 1);
  while (!path.empty()) {
    if (const auto at = resources_.find(path); at != resources_.end()) {
      return {choose(at->second, method), *at->second.times};
    }
    path.remove_suffix(1);
    path = path.substr(0, path.rfind('/') + 1);
  }
  return {notFound_, notFoundTimes_};
}

std::vector<RouteStats> Router::stats() const {
  std::vector<RouteStats> all{notFoundTimes_.read()};
  for (const auto& [path, resource] : resources_) all.push_back(resource.times->read());
  std::ranges::sort(all, {}, &RouteStats::pattern);
  return all;
}

}  // namespace gort::http::detail
