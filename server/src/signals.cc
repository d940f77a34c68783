// Server::serveUntilSignal. A plain thread takes the signals, so they work while every P is
// starved.
#include <gort/http.h>
#include <gort/internal/section.h>
#include <pthread.h>
#include <semaphore.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "server_state.h"

namespace gort::http {
namespace {

// For handlers to notice that their clients are gone.
constexpr std::chrono::seconds kAfterTheCut{1};

/// Handles SIGTERM and SIGINT while it lives.
class StopSignals {
 public:
  StopSignals() {
    if (taken.exchange(true))
      throw std::logic_error("Server::serveUntilSignal: another is running");
    first = 0;
    impatient = false;
    [[maybe_unused]] static const int kOnce = ::sem_init(&bell, 0, 0);
    struct sigaction action {};
    action.sa_handler = onSignal;
    action.sa_flags = SA_RESTART | SA_ONSTACK;
    ::sigaction(SIGTERM, &action, &onTerm_);
    ::sigaction(SIGINT, &action, &onInterrupt_);
  }
  ~StopSignals() {
    // Once one has come the process is on its way out, and a repeated one must not cut that short.
    if (first == 0) {
      ::sigaction(SIGTERM, &onTerm_, nullptr);
      ::sigaction(SIGINT, &onInterrupt_, nullptr);
    }
    taken = false;
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  /// The program may have blocked them everywhere else.
  static void takeInThisThread() noexcept {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  }

  static void ring() noexcept { ::sem_post(&bell); }

  /// Blocks the thread until `done` holds, which a ring() or a signal must announce.
  static bool await(const Deadline& by, auto done) noexcept {
    while (!done()) {
      if (by.error()) return false;
      const auto time = by.at().time_since_epoch();
      const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
      const timespec until{.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};
      ::sem_clockwait(&bell, CLOCK_MONOTONIC, &until);
    }
    return true;
  }

  static inline std::atomic<int> first{0};
  /// Supervisors repeat SIGTERM, so only a Ctrl-C shows that.
  static inline std::atomic<bool> impatient{false};

 private:
  static void onSignal(int number) noexcept {
    const int saved = errno;
    int none = 0;
    if (!first.compare_exchange_strong(none, number) && number == SIGINT) impatient = true;
    ring();
    errno = saved;
  }

  static inline std::atomic<bool> taken{false};
  static inline sem_t bell;
  struct sigaction onTerm_ {};
  struct sigaction onInterrupt_ {};
};

void stopOnSignal(Server& server, const StopOptions& options, const std::atomic<bool>& served) {
  ::pthread_setname_np(::pthread_self(), "gort-signals");
  StopSignals::takeInThisThread();
  StopSignals::await({}, [&] { return served || StopSignals::first != 0; });
  if (served) return;
  server.announceShutdown();
  if (options.onSignal) options.onSignal(StopSignals::first == SIGINT ? "SIGINT" : "SIGTERM");

  const auto over = [&] { return served || StopSignals::impatient; };
  StopSignals::await(options.delay, over);
  server.shutdown();
  StopSignals::await(options.timeout, over);
  if (served) return;
  server.close();
  if (options.onCut) options.onCut(StopSignals::impatient);
  if (StopSignals::await(kAfterTheCut, [&] { return served.load(); })) return;
  std::fputs("gort::http: exiting, though some handlers still run\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Handler Server::readiness() const {
  return [this](const Request&, Response& response) {
    const bool ready = !draining();
    response.status(ready ? 200 : 503)
        .header("Content-Type", "text/plain; charset=utf-8")
        .send(ready ? "ready\n" : "draining\n");
  };
}

Handler Server::liveness() {
  return [](const Request&, Response& response) {
    response.header("Content-Type", "text/plain; charset=utf-8").send("ok\n");
  };
}

int Server::serveUntilSignal(const StopOptions& options) {
  if (!options.readyPath.empty() && !state_->router.has(options.readyPath)) {
    route("GET " + options.readyPath, readiness(), {.quick = true});
  }
  const StopSignals signals;
  std::atomic<bool> served = false;
  struct Watcher {
    ~Watcher() {
      served = true;
      StopSignals::ring();
      blocking([this] { thread.join(); });
    }
    std::atomic<bool>& served;
    std::thread thread;
  };
  {
    const Watcher watcher{served, std::thread([&] { stopOnSignal(*this, options, served); })};
    if (state_->options.plainThreads || gort::detail::inGoroutine()) {
      serve();
    } else {
      run([this] { serve(); });
    }
  }
  return stats().cutConnections == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace gort::http
