// Accepts connections and gives each one a goroutine.
#include <gort/http.h>
#include <gort/internal/full_stack.h>
#include <gort/internal/http_text.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <random>
#include <set>
#include <stdexcept>
#include <utility>

#include "connection.h"
#include "exchange.h"
#include "server_state.h"

namespace gort::http {
namespace {

using namespace std::chrono_literals;
using detail::Endpoint;
using detail::ServerState;

constexpr Clock::duration kFirstPause = 1ms;
constexpr Clock::duration kLongestPause = 100ms;
constexpr Clock::duration kReportInterval = 10s;

ServerOptions checked(ServerOptions options) {
  const auto require = [](bool positive, const char* name) {
    if (positive) return;
    throw std::invalid_argument(std::string("ServerOptions::") + name + " must be positive");
  };
  require(options.maxHeader > 0, "maxHeader");
  require(options.maxConnections > 0, "maxConnections");
  require(options.headerTimeout > 0s, "headerTimeout");
  require(options.idleTimeout > 0s, "idleTimeout");
  require(options.ioTimeout > 0s, "ioTimeout");
  require(options.requestTimeout > 0s, "requestTimeout");
  for (auto* limit : {&options.maxHeader, &options.maxBody, &options.maxConnections}) {
    *limit = std::min(*limit, detail::kLargestLimit);
  }
  return options;
}

std::size_t leastProgressFor(const ServerOptions& options) noexcept {
  const std::chrono::duration<double> period = options.ioTimeout;
  const double bytes = static_cast<double>(options.minRate) * period.count();
  return static_cast<std::size_t>(std::clamp(bytes, 1.0, 1e18));
}

void release(ServerState& server) noexcept {
  server.counters.connectionClosed();
  server.freeSlots.release();
}

/// If no slot is free, the connection waits for one.
Result<> startConnection(ServerState& server, const Endpoint& endpoint, net::Conn conn) {
  const bool hasSlot = server.freeSlots.tryAcquire();
  const net::Address peer = conn.peerAddress();
  server.counters.connectionOpened();
  server.roster.expect(1);
  auto life = [&server, &endpoint, conn = std::move(conn), hasSlot]() mutable {
    if (!hasSlot) server.freeSlots.acquire();
    beginJob();
    detail::serveConnection(server, std::move(conn), endpoint.options);
    release(server);
  };
  const Result<> started = server.spawn(std::move(life), gort::detail::kShallowStack);
  if (!started) {
    if (hasSlot) server.freeSlots.release();
    server.roster.expect(-1);
    server.counters.connectionClosed();
    server.reportCut({.peer = peer});
  }
  return started;
}

void reportFailure(const ServerState& server, std::error_code error) noexcept try {
  server.report(Problem::Source::kSystem,
                "cannot take a connection: " + error.message() + "; will try again");
} catch (const std::bad_alloc&) {
  // What was lacking for the connection may be lacking for the message.
}

void acceptUntilShutdown(ServerState& server, Endpoint& endpoint) {
  const std::stop_token stop = server.stop.get_token();
  Clock::duration pause = kFirstPause;
  Clock::time_point quietUntil;
  setLabel(server.accepting);
  while (server.freeSlots.tryAcquire() || server.freeSlots.acquire(stop)) {
    server.freeSlots.release();  // kept while waiting, it would be missing at another address
    beginJob();                  // or a rush would count against the connections at its end
    auto conn = endpoint.listener.accept();
    const auto started = conn ? startConnection(server, endpoint, std::move(*conn)) : conn.error();
    if (started) {
      pause = kFirstPause;
      continue;
    }
    if (started.error() == std::errc::operation_canceled) return;

    // The client stays in the listen queue, so trying again at once would spin.
    if (const auto now = Clock::now(); now >= quietUntil) {
      quietUntil = now + kReportInterval;
      reportFailure(server, started.error());
    }
    if (!sleep({pause, stop})) return;
    pause = std::min(2 * pause, kLongestPause);
  }
}

// A client in the listen queue has connected, and has probably sent its request.
void closePort(ServerState& server, Endpoint& endpoint) noexcept {
  const auto take = [&](net::Conn conn) {
    (void)startConnection(server, endpoint, std::move(conn));
  };
  for (std::size_t lost = endpoint.listener.drain(take); lost > 0; --lost) server.reportCut({});
}

// Served all the same: some clients do not check, and a restart should not shut them out too.
void reportDateFaults(const ServerState& server) {
  std::set<std::string> faults;
  for (const Endpoint& endpoint : server.endpoints) {
    const std::optional<tls::Identity>& identity = endpoint.options.tls;
    if (auto fault = identity ? identity->dateFault() : std::nullopt) faults.insert(*fault);
  }
  for (const std::string& fault : faults)
    server.report(Problem::Source::kSystem, fault + "; clients may refuse it");
}

}  // namespace

ServerState::ServerState(ServerOptions serverOptions)
    : options(checked(std::move(serverOptions))),
      leastProgress(leastProgressFor(options)),
      idSeed(std::uint64_t{std::random_device()()} << 32),
      freeSlots(static_cast<std::int64_t>(options.maxConnections)),
      memory(options.maxBodyMemory) {}

// Hashed, where a counter would be shared by all Ps and tell clients how many others there are.
detail::RequestId ServerState::firstId(const void* place, Clock::time_point now) const noexcept {
  const std::array words{idSeed, std::uint64_t{reinterpret_cast<std::uintptr_t>(place)},
                         static_cast<std::uint64_t>(now.time_since_epoch().count())};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(&words), sizeof words});
}

void ServerState::report(Problem::Source source, std::string_view message) const noexcept {
  try {
    const std::string line = printable(message);
    if (options.onProblem) {
      callUser([&] { options.onProblem({source, line}); });
    } else if (source != Problem::Source::kClient) {
      blocking([&] { std::fprintf(stderr, "gort::http: %s\n", line.c_str()); });
    }
  } catch (const std::bad_alloc&) {
    // Losing a line is better than losing the server.
  }
}

void ServerState::reportCut(const Cut& cut) noexcept {
  if (!shutdownAnnounced.load()) return;
  counters.connectionCut();
  if (cut.logged || !onAccess) return;
  const Access access{.peer = cut.peer,
                      .method = cut.request.method(),
                      .target = cut.request.target(),
                      .cut = true};
  callUser([&] { onAccess(access); });
}

Server::Server(ServerOptions options) : state_(std::make_unique<ServerState>(std::move(options))) {}

Server::~Server() = default;

ServerState& Server::beforeServe(const char* call) {
  if (state_->started)
    throw std::logic_error(std::string("Server::") + call + ": called after serve()");
  return *state_;
}

void Server::route(std::string_view pattern, Handler handler, RouteOptions options) {
  beforeServe("route").router.add(pattern, std::move(handler), options);
}

void Server::use(Middleware middleware) { use("/", std::move(middleware)); }

void Server::use(std::string_view prefix, Middleware middleware) {
  detail::MiddlewareChain& chain = beforeServe("use").middleware;
  if (!prefix.starts_with('/') || prefix.find_first_of("{}*") != std::string_view::npos) {
    throw std::invalid_argument("Server::use: \"" + detail::printable(prefix) +
                                "\" is not a path without wildcards, such as /admin");
  }
  if (!middleware) throw std::invalid_argument("Server::use: the middleware is empty");
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  chain.add(prefix, std::move(middleware),
            [next = chain.size() + 1](const Request& request, Response& response) {
              detail::Exchange::proceed(next, request, response);
            });
}

void Server::onError(ErrorHandler hook) { beforeServe("onError").onError = std::move(hook); }

net::Address Server::listen(std::string_view address, ListenOptions options) {
  Result<net::Listener> listener = net::listen(address);
  if (!listener)
    throw std::system_error(listener.error(), "cannot listen on " + detail::printable(address));
  return listen(*std::move(listener), std::move(options));
}

net::Address Server::listen(net::Listener listener, ListenOptions options) {
  ServerState& server = beforeServe("listen");
  if (!options.tls) options.tls = server.options.tls;
  server.endpoints.push_back({std::move(listener), std::move(options)});
  return server.endpoints.back().listener.address();
}

void Server::serve(net::Listener listener) {
  if (!state_->started) listen(std::move(listener));
  serve();
}

void Server::serve(std::vector<net::Listener> listeners) {
  for (net::Listener& listener : listeners) {
    if (!state_->started) listen(std::move(listener));
  }
  serve();
}

void Server::serve() {
  std::vector<Endpoint>& endpoints = state_->endpoints;
  if (endpoints.empty()) throw std::logic_error("Server::serve: listen() has not been called");
  if (state_->started.exchange(true)) throw std::logic_error("Server::serve: called twice");
  reportDateFaults(*state_);
  const std::shared_ptr<void> admin = state_->companion ? state_->companion->serve() : nullptr;
  // Runs in whoever calls shutdown(), so the port closes even if this goroutine is starved. It must
  // outlive the loop, which the same stop request may end before this callback has run.
  Semaphore closed(0);
  const std::stop_callback closer(state_->stop.get_token(), [&] {
    for (Endpoint& each : endpoints) closePort(*state_, each);
    closed.release();
  });
  Result<> started;
  for (std::size_t i = 1; i < endpoints.size() && started; ++i) {
    started = state_->spawn([this, &each = endpoints[i]] { acceptUntilShutdown(*state_, each); });
  }
  if (!started) shutdown();
  acceptUntilShutdown(*state_, endpoints.front());
  setLabel({});
  state_->spawned.wait();
  if (state_->stop.stop_requested()) closed.acquire();
  state_->spawned.wait();  // for those from the listen queues
  started.value();
}

void Server::announceShutdown() noexcept {
  state_->shutdownAnnounced.store(true);
  state_->unready.request_stop();
}

void Server::shutdown() noexcept {
  announceShutdown();
  state_->roster.drain();
  state_->stop.request_stop();
}

void Server::close() noexcept {
  shutdown();
  while (const auto cut = state_->roster.cutNext()) state_->reportCut(*cut);
}

bool Server::draining() const noexcept { return state_->shutdownAnnounced.load(); }

std::stop_token Server::readyToken() const noexcept { return state_->unready.get_token(); }

std::stop_token Server::drainToken() const noexcept { return state_->stop.get_token(); }

std::vector<RouteStats> Server::routeStats() const { return state_->router.stats(); }

ServerStats Server::stats() const noexcept {
  ServerStats stats = state_->counters.read();
  stats.maxBodyMemory = state_->memory.limit();
  stats.bodyMemory = state_->memory.used();
  return stats;
}

}  // namespace gort::http
