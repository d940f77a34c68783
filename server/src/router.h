// Chooses a handler by the rules of Server::route. The patterns form a tree of segments, so a match
// costs a lookup for each segment, however many routes there are.
#pragma once

#include <gort/http.h>

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pattern.h"
#include "route_times.h"

namespace gort::http::detail {

struct Route {
  Pattern pattern;
  Handler handler;
  RouteOptions options{.quick = true};
  int error = 0;  ///< 404 or 405, in place of a handler.
};

class Router {
 public:
  Router();

  void add(std::string_view text, Handler handler, RouteOptions options);
  /// Whether a route has just that path, for any method or some.
  bool has(std::string_view path) const noexcept;

  struct Match {
    const Route& route;
    RouteTimes& times;
  };
  /// Always finds one: the router has routes of its own for 404, 405 and OPTIONS *.
  Match find(const Message& message) const noexcept;
  /// For a 405: the value of Allow.
  std::string allowed(const Message& message) const;

  std::vector<RouteStats> stats() const;

 private:
  /// The routes whose patterns match the same paths.
  struct Resource {
    explicit Resource(std::string_view path) : times(path) {}
    const Route* choose(std::string_view method, bool isFallback) const noexcept;

    std::vector<const Route*> routes;
    mutable RouteTimes times;
  };

  /// FNV-1a: segments are short, and only the program chooses those that are stored.
  struct Hash {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
    std::size_t operator()(std::string_view text) const noexcept {
      std::size_t hash = 0xcbf29ce484222325;
      for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
      return hash;
    }
  };

  struct Node {
    std::unordered_map<std::string, std::unique_ptr<Node>, Hash, std::equal_to<>> literals;
    std::unique_ptr<Node> wildcard;
    Resource* exact = nullptr;
    Resource* subtree = nullptr;
  };

  static const Route* findConflict(const Node& node, const Pattern& pattern,
                                   std::size_t depth) noexcept;
  /// Calls `visit` on each resource that matches, the most specific first, until it returns true.
  static bool walk(const Node& node, PathCursor cursor, const auto& visit);
  /// The same, with whether a more specific one came before. It ends at a subtree without a
  /// wildcard.
  void forEachMatch(const Message& message, const auto& visit) const;

  Node root_;
  std::deque<Route> routes_;
  std::deque<Resource> resources_;
  const Route notFound_{.error = 404};
  const Route otherMethod_{.error = 405};
  const Route asterisk_{.handler = [](const Request&, Response&) {}};
};

}  // namespace gort::http::detail
