// Usage: example-hello [ADDRESS [UPSTREAM]]. /relay asks a TCP server, such as example-tcp-echo.
#include <gort/http.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace gort::http;
  const std::string upstream = argc > 2 ? argv[2] : "localhost:7000";
  Server server;
  server.route("GET /hello", [](const Request& request, Response& response) {
    response.send("hello, " + request.param("name").value_or("world") + '\n');
  });
  server.route("GET /relay", [&](const Request& request, Response& response) {
    const gort::Deadline by = std::chrono::seconds(30);
    auto conn = gort::net::dial(upstream, by);
    if (!conn) throw Error(502, upstream + ": " + conn.error().message());
    conn->write(request.param("say").value_or(""), by).value();  // value() throws on failure
    conn->shutdownWrite().value();
    char part[4096];
    while (const std::size_t size = conn->read(part, by).value()) {
      if (!response.write({part, size})) break;  // each part leaves at once
    }
  });
  auto listener = gort::net::listen(argc > 1 ? argv[1] : "8080").value();
  std::cout << "listening on " << listener.address().toString() << std::endl;
  gort::run([&] { server.serve(std::move(listener)); });
} catch (const std::exception& error) {
  std::cerr << "cannot serve: " << error.what() << '\n';
  return 1;
}
