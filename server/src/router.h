#pragma once

#include <gort/http.h>

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "request_timer.h"

namespace gort::http::detail {

struct Route {
  std::string method;  ///< Empty for any.
  Handler handler;
  RouteOptions options;
};

/// Chooses a handler by the rules of Server::route.
class Router {
 public:
  Router();

  void add(std::string_view pattern, Handler handler, RouteOptions options);

  struct Match {
    const Route& route;
    RouteTimes& times;
  };
  /// Always finds one: the router has routes of its own for 404, 405 and OPTIONS *.
  Match find(std::string_view method, std::string_view path) const noexcept;

  std::vector<RouteStats> stats() const;

 private:
  struct Resource {
    std::vector<Route> routes;
    Route otherMethods;
    std::unique_ptr<RouteTimes> times;
  };

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
  };

  static const Route& choose(const Resource& resource, std::string_view method) noexcept;
  Resource& resourceFor(std::string_view path);

  std::unordered_map<std::string, Resource, Hash, std::equal_to<>> resources_;
  std::size_t longestPath_ = 0;
  Route notFound_;
  mutable RouteTimes notFoundTimes_{""};
};

}  // namespace gort::http::detail
