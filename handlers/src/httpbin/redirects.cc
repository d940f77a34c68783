// The routes that send a client elsewhere.
#include "../location.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

constexpr std::uint64_t kMostRedirects = 1000;

void redirectOnce(const Call& call, bool absolute) {
  const std::uint64_t left = call.tail("the N of /redirect/N").count(1, kMostRedirects) - 1;
  std::string location = absolute ? siteOf(call.request) : "";
  if (left == 0) {
    location += "/get";
  } else {
    location.append(absolute ? "/absolute-redirect/" : "/relative-redirect/")
        .append(std::to_string(left));
  }
  call.response.status(302).header("Location", location);
}

}  // namespace

void redirect(const Call& call) { redirectOnce(call, call.query.get("absolute", "false").flag()); }
void relativeRedirect(const Call& call) { redirectOnce(call, false); }
void absoluteRedirect(const Call& call) { redirectOnce(call, true); }

void redirectTo(const Call& call) {
  const Argument url = call.query.get("url");
  if (url.text.empty()) url.reject("a path or a URL");
  const auto status = static_cast<int>(call.query.get("status_code", "302").count(300, 399));
  const std::string location = checkedLocation(url.text, call.request, call.site);
  call.response.status(status).header("Location", location);
}

}  // namespace gort::handlers::httpbin
