// A TCP echo server in blocking style: one goroutine for each client, and no callbacks.
// Usage: example-tcp-echo [ADDRESS], then: nc localhost 7000
#include <gort/net.h>
#include <gort/runtime.h>

#include <iostream>

using namespace std::chrono_literals;

// Each call that would block parks this goroutine, and the thread serves other clients.
static void echo(gort::net::Conn& conn) {
  char bytes[4096];
  for (;;) {
    gort::beginJob();  // or a busy client would come to rank with long computations
    const auto size = conn.read(bytes, 5min);
    if (!size || *size == 0 || !conn.write({bytes, *size}, 1min)) return;
  }
}

int main(int argc, char** argv) {
  const char* address = argc > 1 ? argv[1] : "7000";
  auto listener = gort::net::listen(address);
  if (!listener) {
    std::cerr << "cannot listen on " << address << ": " << listener.error().message() << '\n';
    return 1;
  }
  std::cout << "listening on " << listener->address().toString() << std::endl;
  gort::run([&] {
    for (;;) {
      gort::beginJob();  // a new goroutine starts from its parent's CPU time
      if (auto conn = listener->accept()) {
        gort::go([conn = std::move(*conn)]() mutable { echo(conn); });
      } else {
        std::cerr << "cannot accept: " << conn.error().message() << '\n';
        gort::sleep(100ms);  // out of descriptors, most likely: let some clients leave
      }
    }
  });
}
