#include <algorithm>
#include <ctime>

#include "handlers.h"
#include "json.h"
#include "params.h"
#include "reply.h"

namespace gort::handlers {
namespace {

// Between calls this long, it checks whether the client has gone, and frees its thread if so.
constexpr double kLongestCallMs = 1000;

/// Sleeps in the kernel, to the end, and returns how often a signal interrupted it.
std::uint64_t sleepThread(double ms) noexcept {
  const auto nanoseconds = static_cast<std::int64_t>(ms * 1e6);
  timespec left{.tv_sec = nanoseconds / 1'000'000'000, .tv_nsec = nanoseconds % 1'000'000'000};
  std::uint64_t interruptions = 0;
  while (::nanosleep(&left, &left) != 0 && errno == EINTR) ++interruptions;
  return interruptions;
}

}  // namespace

void block(const http::Request& request, http::Response& response) {
  const double ms = millisecondsParam(request);
  const bool announce = switchParam(request, "announce", true);
  const std::atomic<bool>& lost = response.watchClient();
  if (lost) return abandon(response);  // while it waited for a P
  double left = ms;
  std::uint64_t interruptions = 0;
  const auto sleepOn = [&] {
    do {
      interruptions += sleepThread(std::min(left, kLongestCallMs));
      left -= kLongestCallMs;
    } while (left > 0 && !lost);
  };
  const auto start = Clock::now();
  announce ? blocking(sleepOn) : sleepOn();
  if (left > 0) return abandon(response);
  sendJson(response, {{"ms", ms},
                      {"announce", announce},
                      {"wall_ms", Clock::now() - start},
                      {"eintr", interruptions}});
}

}  // namespace gort::handlers
