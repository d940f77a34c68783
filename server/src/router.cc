#include "router.h"

#include <gort/internal/http_text.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gort::http::detail {
namespace {

// The first two of resources_.
constexpr std::size_t kNoRoute = 0, kAsterisk = 1;

// As the catch-all `/` would, it must not take what a more specific path refuses.
bool isPlainSubtree(const Route* route) noexcept {
  return route->pattern.rest && !route->pattern.hasWildcard();
}

}  // namespace

Router::Router() {
  resources_.emplace_back("");
  resources_.emplace_back("*");
}

void Router::add(std::string_view text, Handler handler, RouteOptions options) {
  const auto reject = [&](const std::string& why) {
    throw std::invalid_argument("Server::route: \"" + printable(text) + "\" " + why);
  };
  Pattern pattern(text);
  if (!handler) reject("has no handler");
  if (options.timeout && *options.timeout <= Duration())
    reject("has a timeout that is not positive");
  if (const Route* other = findConflict(root_, pattern, 0)) {
    if (pattern.path == other->pattern.path) reject("has a handler already");
    reject("is ambiguous with \"" + printable(other->pattern.text()) +
           "\": some requests match both, and neither is more specific");
  }
  if (options.maxBody) options.maxBody = std::min(*options.maxBody, kLargestLimit);

  Node* node = &root_;
  for (const Pattern::Segment& segment : pattern.segments) {
    std::unique_ptr<Node>& child = segment.wild ? node->wildcard : node->literals[segment.text];
    if (!child) child = std::make_unique<Node>();
    node = child.get();
  }
  Resource*& resource = pattern.rest ? node->subtree : node->exact;
  if (resource == nullptr) resource = &resources_.emplace_back(pattern.path);
  routes_.push_back({std::move(pattern), std::move(handler), options});
  resource->routes.push_back(&routes_.back());
}

const Route* Router::findConflict(const Node& node, const Pattern& pattern,
                                  std::size_t depth) noexcept {
  for (const Resource* resource : {node.exact, node.subtree}) {
    if (resource == nullptr) continue;
    for (const Route* route : resource->routes) {
      if (pattern.conflictsWith(route->pattern)) return route;
    }
  }
  const bool beyond = depth >= pattern.segments.size();
  if (beyond && !pattern.rest) return nullptr;
  const Route* found = node.wildcard ? findConflict(*node.wildcard, pattern, depth + 1) : nullptr;
  auto [child, end] = beyond || pattern.segments[depth].wild
                          ? std::pair(node.literals.begin(), node.literals.end())
                          : node.literals.equal_range(pattern.segments[depth].text);
  for (; child != end && found == nullptr; ++child)
    found = findConflict(*child->second, pattern, depth + 1);
  return found;
}

bool Router::has(std::string_view path) const noexcept {
  return std::ranges::any_of(routes_, [&](const Route& it) { return it.pattern.path == path; });
}

const Route* Router::Resource::choose(std::string_view method, bool isFallback) const noexcept {
  const Route* best = nullptr;
  for (const Route* route : routes) {
    if (isFallback && isPlainSubtree(route)) continue;
    const std::string& wanted = route->pattern.method;
    if (wanted.empty()) {
      if (best == nullptr) best = route;
    } else if (wanted == method) {
      return route;
    } else if (wanted == "GET" && method == "HEAD") {
      best = route;
    }
  }
  return best;
}

bool Router::walk(const Node& node, PathCursor cursor, const auto& visit) {
  if (cursor.atEnd()) return node.exact != nullptr && visit(*node.exact);
  PathCursor next = cursor;
  if (const auto child = node.literals.find(next.takeLiteral());
      child != node.literals.end() && walk(*child->second, next, visit)) {
    return true;
  }
  next = cursor;
  if (node.wildcard && !next.takeWildcard().empty() && walk(*node.wildcard, next, visit))
    return true;
  return node.subtree != nullptr && visit(*node.subtree);
}

void Router::forEachMatch(const Message& message, const auto& visit) const {
  bool first = true;
  walk(root_, PathCursor(message), [&](const Resource& resource) {
    const bool isFallback = !std::exchange(first, false);
    return visit(resource, isFallback) ||
           (isFallback && std::ranges::any_of(resource.routes, isPlainSubtree));
  });
}

Router::Match Router::find(const Message& message) const noexcept {
  if (message.path == "*") return {asterisk_, resources_[kAsterisk].times};
  const Route* route = nullptr;
  const Resource* found = nullptr;
  forEachMatch(message, [&](const Resource& resource, bool isFallback) {
    route = resource.choose(message.method, isFallback);
    if (route != nullptr || found == nullptr) found = &resource;
    return route != nullptr;
  });
  if (found == nullptr) return {notFound_, resources_[kNoRoute].times};
  return {route != nullptr ? *route : otherMethod_, found->times};
}

std::string Router::allowed(const Message& message) const {
  std::string list;
  const auto add = [&list](std::string_view method) {
    if (!listsOption(list, method)) list.append(list.empty() ? "" : ", ").append(method);
  };
  forEachMatch(message, [&](const Resource& resource, bool isFallback) {
    for (const Route* route : resource.routes) {
      if (isFallback && isPlainSubtree(route)) continue;
      add(route->pattern.method);
      if (route->pattern.method == "GET") add("HEAD");
    }
    return false;
  });
  return list;
}

std::vector<RouteStats> Router::stats() const {
  std::vector<RouteStats> all;
  all.reserve(resources_.size());
  for (const Resource& resource : resources_) all.push_back(resource.times.read());
  std::ranges::sort(all, {}, &RouteStats::pattern);
  return all;
}

}  // namespace gort::http::detail
