#pragma once

#include <gort/http.h>
#include <gort/internal/full_stack.h>
#include <gort/internal/memory_budget.h>
#include <gort/internal/observed.h>

#include <atomic>
#include <new>
#include <stop_token>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "counters.h"
#include "middleware.h"
#include "recorder.h"
#include "roster.h"
#include "router.h"
#include "sweeper.h"
#include "work_samples.h"

namespace gort::http::detail {

struct Endpoint {
  net::Listener listener;
  ListenOptions options;
};

/// What a server's connections share.
struct ServerState {
  explicit ServerState(ServerOptions serverOptions);

  /// Hands one printable line to ServerOptions::onProblem. Waits.
  void report(Problem::Source source, std::string_view message) const noexcept;

  /// While the server is stopping, counts it and tells ServerOptions::onAccess. Waits.
  void reportCut(const Cut& cut) noexcept;

  /// Where the ids of a new connection's requests start. `place` is any address of its own.
  RequestId firstId(const void* place, Clock::time_point now) const noexcept;

  /// For the user's callbacks. A connection that could not borrow a stack waits for one here.
  static void callUser(auto callback) noexcept {
    const auto call = [&]() noexcept { callback(); };
    while (!gort::detail::onFullStack(call)) sleep(std::chrono::milliseconds(10));
  }

  /// Starts a goroutine, or with plainThreads a thread, that serve() waits for.
  Result<> spawn(auto body, gort::detail::StackKind stack = gort::detail::kFullStack) noexcept {
    auto life = [this, body = std::move(body)]() mutable {
      body();
      spawned.done();  // last: the server may be destroyed now
    };
    spawned.add(1);
    std::error_code failure;
    try {
      if (options.plainThreads) {
        std::thread(std::move(life)).detach();
      } else {
        gort::detail::spawn(std::move(life), stack);
      }
      return {};
    } catch (const std::system_error& error) {
      failure = error.code();
    } catch (const std::bad_alloc&) {
      failure = std::make_error_code(std::errc::not_enough_memory);
    }
    spawned.done();
    return failure;
  }

  Counters counters;
  Roster roster;
  const ServerOptions options;
  const std::size_t leastProgress;  // bytes in each ioTimeout
  std::atomic<bool> shutdownAnnounced{false};
  Router router;
  MiddlewareChain middleware;
  ErrorHandler onError;
  std::function<void(const Access&)> onAccess = options.onAccess;
  const std::uint64_t idSeed;
  /// For the server's own goroutines, and a connection's before its first request.
  const Label accepting{"(accept)"}, connecting{"(new connection)"}, framing{"(http/2)"};
  WorkSamples workSamples;
  Recorder recorder;
  std::vector<Endpoint> endpoints;
  Semaphore freeSlots;
  WaitGroup spawned;
  std::stop_source unready;
  std::stop_source stop;
  std::atomic<bool> started{false};
  Sweeper sweeper;
  MemoryBudget memory;
  std::unique_ptr<Companion> companion;
};

}  // namespace gort::http::detail
