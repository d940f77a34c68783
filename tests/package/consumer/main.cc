// Uses each library, and each thing that they link: Boost.Context, libbacktrace, OpenSSL and
// llhttp.
#include <gort/http.h>
#include <gort/net.h>
#include <gort/runtime.h>

#include <iostream>

using namespace std::chrono_literals;

void spinUntil(const std::atomic<bool>& flag);

namespace {

std::string fetchGreeting() {
  gort::http::Server server;
  server.route("GET /", [](const auto&, auto& response) { response.send("hello"); });
  auto listener = gort::net::listen("127.0.0.1:0").value();
  const std::string address = listener.address().toString();
  auto serving = gort::async([&] { server.serve(std::move(listener)); });

  auto conn = gort::net::dial(address, 30s).value();
  conn.write("GET / HTTP/1.0\r\n\r\n", 30s).value();
  std::string reply;
  char part[256];
  while (const std::size_t size = conn.read(part, 30s).value()) reply.append(part, size);
  server.shutdown();
  return reply.substr(reply.find("\r\n\r\n") + 4);
}

template <class Spin>
void sleepBeside(Spin spin) {
  std::atomic<bool> stop = false;
  auto spinner = gort::async([&] { spin(stop); });
  gort::sleep(1ms);
  stop = true;
}

}  // namespace

int main() {
  gort::run([] {
    std::cout << "served: " << fetchGreeting() << '\n';
    std::cout << "dump names gort: " << (gort::dumpGoroutines().find("gort::") != std::string::npos)
              << '\n';
  });
  gort::run({.procs = 1}, [] {
    while (gort::stats().switches == 0) {
      sleepBeside([](auto& stop) {
        gort::pure([&] {
          while (!stop) {
          }
        });
      });
    }
  });
  std::cout << "switched by signal\n";
  gort::run({.procs = 1, .preempt = gort::Preempt::kCooperative}, [] {
    while (gort::stats().holds == 0) sleepBeside(spinUntil);
  });
  std::cout << "held by a prologue check\n";
}
