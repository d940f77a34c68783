// /debug/requests: each kind of wait is entered under its name, and the parts add up.
#include <gmock/gmock.h>
#include <gort/chan.h>
#include <unistd.h>

#include "admin/watched.h"

namespace gort::admin::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr auto kWait = 30ms;

class Requests : public Watched {
 protected:
  /// The one request to that path, once it has been recorded.
  Json recorded(const std::string& path) {
    await([&] { return !find("path=" + path).empty(); });
    Json request = find("id=" + find("path=" + path).at(0).at("id").get<std::string>()).at(0);
    double parts = 0, end = 0;
    for (const Json& part : request["account_ms"]) parts += part.get<double>();
    EXPECT_NEAR(parts, request["total_ms"], 1e-6) << request;
    for (const Json& span : request["spans"]) {
      EXPECT_NEAR(span["at_ms"], end, 0.0021) << request;
      end = span["at_ms"].get<double>() + span["ms"].get<double>();
    }
    EXPECT_NEAR(end, request["total_ms"], 0.0021) << request;
    return request;
  }

  std::vector<std::string> partsOf(const std::string& path) {
    std::vector<std::string> names;
    const Json request = recorded(path);
    for (const auto& [name, time] : request["account_ms"].items()) names.push_back(name);
    return names;
  }

  void awaitEnd(Client& client) {
    client.finishSending().rest();
    client.close();
    await([&] { return server().stats().openConnections == 0; });
  }
};
INSTANTIATE_TEST_SUITE_P(On, Requests, testing::Values(1, 2, kOverTls), procsName);

TEST_P(Requests, EachWaitOfAHandlerHasItsName) {
  std::mutex threadLock;
  Mutex mutex;
  const auto behind = [](auto& lock) {
    return [&lock](const Request&, Response&) {
      Semaphore taken(0);
      WaitGroup ended;
      ended.add(1);
      go([&] {
        {
          const std::lock_guard held(lock);
          taken.release();
          sleep(4 * kWait);
        }
        ended.done();
      });
      taken.acquire();
      lock.lock();
      lock.unlock();
      ended.wait();
    };
  };
  const std::map<std::string, http::Handler> handlers{
      {"sleep", [](const Request&, Response& response) { response.sleep(kWait); }},
      {"blocked", [](const Request&, Response&) { blocking([] { ::usleep(30'000); }); }},
      {"mutex", behind(mutex)},
      {"thread_lock", behind(threadLock)},
      {"chan_receive", [](const Request&, Response&) { (void)Chan<int>().recv(kWait); }}};
  make();
  for (const auto& [part, handler] : handlers) server().route("/" + part, handler);
  startWatched();
  Client client(port());
  for (const auto& [part, handler] : handlers) {
    client.get("/" + part);
    EXPECT_THAT(partsOf("/" + part), testing::Contains(part));
  }
  EXPECT_GE(recorded("/blocked")["account_ms"]["blocked"], 30);
}

TEST_P(Requests, ASlowClientAndAnEarlierRequestAreNotTheHandlersFault) {
  make().route("/large", [](const Request&, Response& response) {
    response.send(std::string(std::size_t{24} << 20, 'x'));
  });
  server().route("/first", [](const Request&, Response& response) { response.sleep(kWait); });
  server().route("/second", [](const Request&, Response&) {});
  startWatched();
  Client client(port());
  const std::string request = post("/echo", "ab");
  client.deliver(request.substr(0, request.size() - 1));
  await([] { return snapshot().states.running + snapshot().states.runnable == 0; });
  std::this_thread::sleep_for(kWait);
  client.send("b").reply();
  EXPECT_GE(recorded("/echo")["account_ms"]["request"], 29);

  const std::uint64_t parks = stats().netpollParks;
  client.send(get("/large"));
  await([&] {
    return client.readable() && stats().netpollParks > parks && snapshot().states.running == 0;
  });
  std::this_thread::sleep_for(kWait);
  client.reply();
  EXPECT_THAT(partsOf("/large"), testing::Contains("reply"));

  client.send(get("/first") + get("/second")).reply();
  client.reply();
  EXPECT_GE(recorded("/second")["account_ms"]["pipeline"], 30);
}

TEST_P(Requests, ItEndsAtTheLastByteThoughTheHandlerGoesOn) {
  std::atomic<bool> answered = false;
  std::atomic<Clock::time_point> repliedAt;
  make().route("/lingers", [&](const Request&, Response& response) {
    sleep(2ms);
    response.send("done");
    repliedAt = Clock::now();
    for (int i = 0; i < 100 || !answered; ++i) blocking([] { ::usleep(100); });
  });
  server().route("/timed", [&](const Request&, Response&) { blocking([] { ::usleep(400'000); }); },
                 {.timeout = 5ms});
  startWatched();
  Client client(port());
  client.get("/lingers");
  answered = true;
  const Json lingers = recorded("/lingers");
  await([&] { return repliedAt.load() != Clock::time_point(); });
  const std::chrono::duration<double, std::micro> replied = repliedAt.load().time_since_epoch();
  EXPECT_LE(lingers["monotonic_us"].get<double>() + 1000 * lingers["total_ms"].get<double>(),
            replied.count())
      << lingers;

  const auto sent = Clock::now();
  EXPECT_EQ(client.get("/timed").status, 503);
  const std::chrono::duration<double, std::milli> seen = Clock::now() - sent;
  const Json timed = recorded("/timed");
  EXPECT_EQ(timed["status"], 503);
  EXPECT_LT(timed["total_ms"], seen.count() + 300);
}

TEST_P(Requests, ThousandsOfWaitsStillAddUp) {
  // Not a sleep, which is shorter by whatever the thread loses between its deadline and its park.
  Semaphore gate(0);
  make().route("/busy", [&](const Request&, Response&) {
    for (int i = 0; i < 2000; ++i) {
      blocking([] { ::getpid(); });
      yield();
      if (i == 1000) gate.acquire();
    }
  });
  startWatched();
  Client client(port());
  client.send(get("/busy"));
  awaitParked("/busy", "Semaphore");
  std::this_thread::sleep_for(kWait);
  gate.release();
  client.reply();
  const Json request = recorded("/busy");
  EXPECT_GE(request["account_ms"]["semaphore"], 30) << request;
  EXPECT_LE(request["spans"].size(), 34U);
}

TEST_P(Requests, OneIsFoundByPathOrTraceparentAndNothingSecretIsKept) {
  const auto slow = [](const Request&, Response& response) { response.sleep(2ms); };
  make().route("/users/{id}", slow);
  server().route("/reset/{token}", slow, {.secretPath = true});
  startWatched();
  const std::string trace = "0af7651916cd43dd8448eb211c80319c";
  const std::string parent = "00-" + trace + "-b7ad6b7169203331-01";
  Client client(port());
  client
      .send(post("/users/%C3%A9?key=hush", "hush",
                 "Traceparent: " + parent + "\r\nAuthorization: hush\r\nCookie: hush\r\n"))
      .reply();
  client.send(get("/reset/hush", "traceparent: hush\r\n")).reply();
  client.get("/users/" + std::string(1000, 'a') + "\"<b>");
  awaitEnd(client);

  for (const std::string& query :
       {"traceparent=" + parent, "traceparent=+" + trace, std::string("path=/users/%C3%A9"),
        std::string("path=/users/%25C3%25A9?x")}) {
    const Json found = find(query);
    ASSERT_EQ(found.size(), 1U) << query;
    EXPECT_EQ(found[0]["path"], "/users/%C3%A9");
    EXPECT_EQ(found[0]["route"], "/users/{id}");
    EXPECT_EQ(found[0]["method"], "POST");
  }
  EXPECT_EQ(find("path=/users/" + std::string(1000, 'a')).size(), 1U);
  EXPECT_EQ(find("path=/users/{id}").size(), 2U);
  EXPECT_EQ(find("path=/reset/{token}").at(0)["path"], nullptr);
  EXPECT_THAT(ask("/debug/requests").body, Not(HasSubstr("hush")));
  EXPECT_EQ(ask("/debug/requests?id=0000000000000000").status, 404);
  EXPECT_THAT(ask("/debug/requests?id=7").body, HasSubstr("id must be 16 hexadecimal digits"));
  EXPECT_THAT(ask("/debug/requests?trace=7").body, HasSubstr("id, path or traceparent"));
}

}  // namespace
}  // namespace gort::admin::test
