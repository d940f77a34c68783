// Measures a cheap route's latency from outside the scheduler, in an open loop: request number N is
// planned for tick N and goes out on connection N modulo their number, answered or not. Its
// latency counts from the plan, so a stall anywhere is charged to every request that it delays.
#pragma once

#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "client.h"

namespace gort::admin::live {

/// What the server's Server-Timing header has said, if it has sent one.
struct Timing {
  static constexpr std::array<std::string_view, 11> kParts = {
      "accept",  "poll",    "pipeline", "queued", "preempted", "throttled",
      "running", "off_cpu", "blocked",  "lock",   "parked"};

  static Timing parse(std::string_view header) noexcept;

  http::detail::Few<char, 16> id;
  std::array<std::chrono::microseconds, kParts.size()> parts{};
};

struct ProbeReport {
  struct Reply {
    Clock::time_point planned;
    Clock::duration latency;
    Timing timing;
  };
  std::vector<Reply> replies;
  /// When the unanswered requests were planned: the oldest few of each connection.
  std::vector<Clock::time_point> waiting;
  std::uint64_t failed = 0;
  std::uint64_t leftOut = 0;  ///< Replies that found no room in `replies`.
};

class LatencyProbe {
 public:
  static constexpr std::chrono::milliseconds kPeriod{5};

  static int connectionsFor(const Target& target) noexcept;

  /// Starts its thread. Throws: std::system_error.
  LatencyProbe(const Target& target, std::string_view path);

  /// What has happened since the last call.
  ProbeReport take();

 private:
  struct Line : Client {
    void noteReply(std::string_view timing) noexcept override { probe->count(*this, timing); }

    LatencyProbe* probe = nullptr;
    std::uint64_t oldest = 0;  ///< The tick of its first unanswered request.
    std::uint64_t unanswered = 0;
  };

  void run(const std::stop_token& stop) noexcept;
  void send(std::uint64_t tick) noexcept;
  void count(Line& line, std::string_view timing) noexcept;
  void countFailures(Line& line) noexcept;

  const Target& target_;
  const std::string request_;
  Ticker ticker_{kPeriod};
  std::mutex lock_;  // for report_ and the lines' counts; nobody allocates under it
  std::vector<Line> lines_;
  ProbeReport report_;
  std::jthread thread_;
};

}  // namespace gort::admin::live
