// Patterns, middleware, and what a request's calls decode.
#include <gmock/gmock.h>

#include <numeric>

#include "http/harness.h"

namespace gort::http::test {
namespace {

using testing::HasSubstr;

class Routing : public ServerTest {};
INSTANTIATE_TEST_SUITE_P(At, Routing, testing::Values(1, 8), procsName);

void showMatch(const Request& request, Response& response) {
  response.send(std::string(request.pattern()) + '|' + std::string(request.pathValue("a")) + '|' +
                std::string(request.pathValue("b")));
}

TEST_P(Routing, TheMostSpecificPatternWinsInAnyOrderOfAdding) {
  makeEmpty();
  for (const char* pattern :
       {"/u/{a}/{b...}", "/u/me/x", "/", "GET /u/{a}", "POST /u/new", "/u/{a}/x", "GET /f/"})
    server().route(pattern, showMatch);
  start();
  Client client(port());
  for (const auto& [target, match] : {std::pair("/u/7", "/u/{a}|7|"),
                                      {"/u/new", "/u/{a}|new|"},
                                      {"/u/me/x", "/u/me/x||"},
                                      {"/u/me/y", "/u/{a}/{b...}|me|y"},
                                      {"/u/7/x", "/u/{a}/x|7|"},
                                      {"/u/7/", "/u/{a}/{b...}|7|"},
                                      {"/u/7/x/y?q", "/u/{a}/{b...}|7|x/y"},
                                      {"/u/", "/||"},
                                      {"/u//x", "/||"},
                                      {"/u/a%2Fb", "/u/{a}|a/b|"},
                                      {"/%75/%2541/c%2F%20", "/u/{a}/{b...}|%41|c/ "},
                                      {"http://h", "/||"}}) {
    EXPECT_EQ(client.get(target).body, match) << target;
  }
  EXPECT_EQ(client.send("PUT /u/new HTTP/1.1\r\nHost: h\r\n\r\n").reply().header("Allow"),
            "POST, GET, HEAD");
  EXPECT_EQ(client.send(post("/f/x", "")).reply().status, 405)
      << "it fell through to the catch-all";
  client.close();
  server().shutdown();
  join();
  const auto stats = server().routeStats();
  const auto& counts = std::ranges::find(stats, "/u/{a}", &RouteStats::pattern)->time.counts;
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 3U);
}

TEST_P(Routing, AnotherMethodFallsBackToWildcardsButNeverToAPlainSubtree) {
  makeEmpty();
  for (const char* pattern : {"GET /s/", "POST /s/{a...}", "PUT /s/b", "DELETE /{b...}"})
    server().route(pattern, showMatch);
  start();
  Client client(port());
  EXPECT_EQ(client.send(post("/s/b", "")).reply().body, "/s/{a...}|b|");
  EXPECT_EQ(client.get("/s/b").header("Allow"), "PUT, POST");
}

TEST(Patterns, ThatAreMalformedOrAmbiguousAreNamed) {
  const auto faultOf = [](std::initializer_list<const char*> patterns) -> std::string {
    try {
      for (Server server; const char* pattern : patterns) server.route(pattern, showMatch);
      return "";
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
  };
  for (const char* pattern : {"/{", "/a}", "/{}", "/{...}", "/x{a}", "/{a}.json", "/{a b}",
                              "/{a}/{a}", "/{a...}/b", "/{a...}/", "/{a}{b}"}) {
    EXPECT_THAT(faultOf({pattern}), HasSubstr(std::string("\"") + pattern + "\" "));
  }
  for (const auto& [first, second] : {std::pair("/a/{x}", "/{y}/b"),
                                      {"GET /{x}", "GET /{y}"},
                                      {"/a/", "/a/{r...}"},
                                      {"/a/", "GET /{x}/b"},
                                      {"HEAD /a/{x}", "GET /{y}/b"}}) {
    EXPECT_THAT(faultOf({first, second}),
                testing::AllOf(HasSubstr(first), HasSubstr(second), HasSubstr("ambiguous")));
    EXPECT_THAT(faultOf({second, first}), HasSubstr("ambiguous"));
  }
  EXPECT_EQ(faultOf({"GET /a/{x}", "PUT /{y}/b", "/a", "GET /a", "/", "GET /a/{x}/"}), "");
}

struct Trail {
  std::string steps;
};

TEST_P(Routing, MiddlewareRunsInOrderUnderItsPrefixAndPassesValuesOn) {
  std::vector<std::string> seen;
  makeEmpty().use([&](const Request& request, Response& response, const Handler& next) {
    const std::string_view host = *request.header("Host");
    request.attach(Trail{"all"});
    next(request, response.header("X-All", "1"));
    seen.push_back(std::string(host) + ' ' + std::to_string(response.status()));
  });
  server().use("/a/", [](const Request& request, Response& response, const Handler& next) {
    request.find<Trail>()->steps += " a:" + std::to_string(request.body().size());
    next(request, response);
  });
  server().route("/{x}/b", [](const Request& request, Response& response) {
    EXPECT_EQ(request.find<int>(), nullptr);
    response.send(request.find<Trail>()->steps);
  });
  EXPECT_THROW(server().use("/a/{x}", [](auto&&...) {}), std::invalid_argument);
  start();
  Client client(port());
  EXPECT_EQ(client.send(post("/a/b", noise(200'000))).reply().body, "all a:200000");
  EXPECT_EQ(client.get("/%61/b").body, "all a:0");
  EXPECT_EQ(client.get("/ab/b").body, "all");
  EXPECT_EQ(client.get("/none").header("X-All"), "1");
  client.close();
  server().shutdown();
  join();
  EXPECT_THAT(seen, testing::ElementsAre("test 200", "test 200", "test 200", "test 404"));
}

TEST_P(Routing, FormsAndCookiesTakeOneCallEach) {
  make().route("/v", [](const Request& request, Response& response) {
    response.send(request.formValue("n é").value_or("-") + '|' +
                  std::string(request.cookie("c").value_or("-")));
  });
  start();
  Client client(port());
  const auto ask = [&](const std::string& body, const std::string& lines) {
    return client.send(post("/v", body, lines + "\r\n")).reply();
  };
  const std::string form = "Content-Type: Application/X-WWW-Form-Urlencoded; charset=UTF-8";
  EXPECT_EQ(ask("x=1&n+%C3%A9=a+b%26&n+%C3%A9=2", form + "\r\nCookie: cc=1;c=\"a=b\"; c=2").body,
            "a b&|a=b");
  EXPECT_EQ(ask("n+%C3%A9=1", "Content-Type: text/plain\r\nCookie: a=1\r\ncookie: c=").body, "-|");
  EXPECT_EQ(ask("--b\r\nContent-Disposition: form-data; name=\"n é\"\r\n\r\nv\r\n--b--",
                "Content-Type: multipart/form-data; boundary=b")
                .body,
            "v|-");
  EXPECT_EQ(ask("n+%C3%A9=%", form).status, 400);
}

}  // namespace
}  // namespace gort::http::test
