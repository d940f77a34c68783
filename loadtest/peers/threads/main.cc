// A kernel thread for each connection, on blocking sockets: what the kernel's own scheduler makes
// of gort-echo's load.
//
// Usage: threads-peer [PORT]. It listens on 127.0.0.1, on a free port by default.
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "../listener.h"
#include "connection.h"

namespace peer {
namespace {

constexpr std::size_t kStackSize = std::size_t{256} * 1024;  // only the touched pages are memory

void raiseDescriptorLimit() {
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  checked(::setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

void* serveAndDelete(void* connection) {
  std::unique_ptr<Connection>(static_cast<Connection*>(connection))->serve();
  return nullptr;
}

/// Out of descriptors or threads, only the end of another connection helps.
void backOff(const char* call, int error) {
  std::fprintf(stderr, "%s: %s\n", call, std::strerror(error));
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

[[noreturn]] void run(std::uint16_t port) {
  raiseDescriptorLimit();
  const Routes routes;
  Hangups hangups;
  pthread_attr_t attributes;  // std::thread cannot set the size of its stack
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackSize);
  ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

  const int listener = listenOn(port, 0);
  for (;;) {
    const int fd = ::accept(listener, nullptr, nullptr);
    if (fd < 0) {
      if (errno != ECONNABORTED && errno != EINTR) backOff("accept", errno);
      continue;
    }
    auto* connection = new Connection(fd, routes, hangups);
    pthread_t thread{};
    if (const int error = ::pthread_create(&thread, &attributes, serveAndDelete, connection)) {
      delete connection;
      backOff("pthread_create", error);
    }
  }
}

}  // namespace
}  // namespace peer

int main(int argc, char** argv) {
  const auto port = peer::parsePort(argc > 1 ? argv[1] : "0");
  if (argc > 2 || !port) {
    std::fputs("usage: threads-peer [PORT]\n", stderr);
    return 2;
  }
  peer::run(*port);
}
