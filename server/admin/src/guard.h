// Keeps other sites' pages away from the admin address. Such a page can make a browser send
// requests here, which Origin and Sec-Fetch-Site give away. It can also point its own DNS name at
// this address and read the replies, which only Host gives away.
#pragma once

#include <gort/admin.h>

#include <string>
#include <string_view>
#include <vector>

namespace gort::admin {

enum class Audience {
  kPeople,
  /// Read-only routes, which scrapers and health checks reach under names that we cannot know.
  kMonitors,
};

class Guard {
 public:
  /// With `loopbackOnly`, any IP address but loopback is foreign too.
  Guard(const std::vector<std::string>& hosts, bool loopbackOnly);

  /// Returns a handler that answers a foreign request with 403, and passes on the rest.
  http::Handler around(http::Handler handler, Audience audience = Audience::kPeople) const;

 private:
  void check(const http::Request& request, Audience audience) const;
  bool isOurs(const std::string& name, Audience audience) const;

  bool loopbackOnly_;
  std::vector<std::string> names_{"localhost"};
};

}  // namespace gort::admin
