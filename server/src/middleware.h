// A server's middleware, in the order in which it was added.
//
// A prefix is compared with the request's path, not with its route's pattern. So it also covers
// paths that have no route, and those that a wildcard matches.
#pragma once

#include <gort/http.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace gort::http::detail {

class MiddlewareChain {
 public:
  /// `prefix` has no slash at its end.
  void add(std::string_view prefix, Middleware middleware, Handler next) {
    links_.push_back({std::string(prefix), std::move(middleware), std::move(next)});
  }
  std::size_t size() const noexcept { return links_.size(); }

  bool covers(std::string_view path) const noexcept {
    return std::ranges::any_of(links_, [&](const Link& link) { return link.covers(path); });
  }

  /// Calls the first from `index` on that covers the path. Returns false if there is none.
  bool callNext(std::size_t index, std::string_view path, const Request& request,
                Response& response) const {
    while (index < links_.size() && !links_[index].covers(path)) ++index;
    if (index == links_.size()) return false;
    links_[index].middleware(request, response, links_[index].next);
    return true;
  }

 private:
  struct Link {
    bool covers(std::string_view path) const noexcept {
      return prefix.empty() || (path.starts_with(prefix) &&
                                (path.size() == prefix.size() || path[prefix.size()] == '/'));
    }

    std::string prefix;
    Middleware middleware;
    Handler next;
  };

  std::vector<Link> links_;
};

}  // namespace gort::http::detail
