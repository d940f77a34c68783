// The routes that give the reply which the client describes.
#include "../chance.h"
#include "../reply.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

constexpr std::uint64_t kMostRedirects = 1000;

void redirectOnce(const Call& call, bool absolute) {
  const std::uint64_t left =
      Argument{"the N of /redirect/N", call.tail}.count(1, kMostRedirects) - 1;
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

void status(const Call& call) {
  const int code =
      draw({"the N of /status/N", call.tail}, Weights::kRelative, &Argument::status).value_or(200);
  constexpr std::string_view kChallenge = "Basic realm=\"Fake Realm\"";
  http::Response& response = call.response.status(code).header("Content-Type", kTextType);
  if (code >= 300 && code <= 308 && code != 304 && code != 306)
    response.header("Location", "/redirect/1");
  if (code == 401) response.header("WWW-Authenticate", kChallenge);
  if (code == 407) response.header("Proxy-Authenticate", kChallenge);
  if (code == 418) response.send("I'm a teapot!");
}

void bytes(const Call& call) {
  const std::uint64_t size = Argument{"the N of /bytes/N", call.tail}.size(0, kLargestPayload);
  const Argument given = call.query.get("seed");
  const auto seed = toNumber<std::int64_t>(given.text);
  if (!seed && !given.text.empty()) given.reject("a whole number from -2^63 to 2^63-1");
  call.response.header("Content-Type", "application/octet-stream");
  sendRandomBytes(call.response, size, seed ? *seed : randomNumber());
}

void responseHeaders(const Call& call) {
  JsonLists set = listsOf(call.query.fields());
  if (!addRequestedHeaders(call.response, call.query.fields())) {
    call.response.header("Content-Type", kJsonType);
    set["Content-Type"].emplace_back(kJsonType);
  }
  call.response.send(toJson(set));
}

void redirect(const Call& call) { redirectOnce(call, call.query.get("absolute", "false").flag()); }
void relativeRedirect(const Call& call) { redirectOnce(call, false); }
void absoluteRedirect(const Call& call) { redirectOnce(call, true); }

}  // namespace gort::handlers::httpbin
