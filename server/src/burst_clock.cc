#include "burst_clock.h"

#include <atomic>
#include <bit>
#include <cstdint>

namespace gort::http::detail {
namespace {

using DateWords = std::array<std::uint64_t, 4>;

// A sequence lock on which nobody waits: whoever finds it stale or busy formats the date itself.
struct alignas(64) SharedDate {
  std::atomic<std::uint64_t> version{0};  // odd during a write
  std::atomic<Clock::time_point> expires{};
  std::array<std::atomic<std::uint64_t>, 4> words{};
};
constinit SharedDate shared;

}  // namespace

void BurstClock::refreshDate() noexcept {
  // [date-publish] Whoever acquires any part of a new date also sees the odd version before it.
  std::uint64_t version = shared.version.load(std::memory_order_acquire);
  dateExpires_ = shared.expires.load(std::memory_order_acquire);
  DateWords words;
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = shared.words[i].load(std::memory_order_acquire);
  }
  const bool settled =
      version % 2 == 0 && shared.version.load(std::memory_order_relaxed) == version;
  if (settled && now_ < dateExpires_) {
    date_ = std::bit_cast<DateText>(words);
    return;
  }

  const auto wall = std::chrono::system_clock::now();
  const auto second = std::chrono::floor<std::chrono::seconds>(wall);
  date_ = formatDate(second);
  dateExpires_ = now_ + (second + std::chrono::seconds(1) - wall);
  if (!settled || !shared.version.compare_exchange_strong(version, version + 1)) return;
  words = std::bit_cast<DateWords>(date_);
  for (std::size_t i = 0; i < words.size(); ++i) {
    shared.words[i].store(words[i], std::memory_order_release);  // [date-publish]
  }
  shared.expires.store(dateExpires_, std::memory_order_release);
  shared.version.store(version + 2, std::memory_order_release);
}

}  // namespace gort::http::detail
