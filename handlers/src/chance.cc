#include "chance.h"

#include <gort/internal/split.h>
#include <openssl/rand.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <random>

namespace gort::handlers {
namespace {

using http::detail::takeUntil;
using http::detail::trimmed;

constexpr double kHeaviest = 1e9;
constexpr double kWholePercent = 100;

/// SplitMix64: its state is a counter, so all threads can share one without a lock.
constexpr std::uint64_t kGoldenStep = 0x9e3779b97f4a7c15;
constexpr std::uint64_t splitMix(std::uint64_t state) noexcept {
  state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
  state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
  return state ^ (state >> 31);
}

std::atomic<std::uint64_t> sharedState{std::uint64_t{std::random_device()()} << 32};

[[noreturn]] void rejectWeights(const Argument& list, Weights weights) {
  list.reject(weights == Weights::kPercent
                  ? "one value, or VALUE:PERCENT,... that add up to 100 at most"
                  : "one value, or VALUE:WEIGHT,... with weights from 0 to 1e9, not all 0");
}

}  // namespace

std::uint64_t randomNumber() noexcept {
  return splitMix(sharedState.fetch_add(kGoldenStep, std::memory_order_relaxed));
}

std::string uniqueBytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (::RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) != 1) {
    throw std::runtime_error("OpenSSL has no random bytes");
  }
  return bytes;
}

std::uint64_t RandomBytes::nextWord() noexcept { return splitMix(state_ += kGoldenStep); }

std::string_view RandomBytes::next(std::size_t count) {
  constexpr std::size_t kWord = sizeof state_;
  const std::size_t from = usedOfWord_;
  words_.resize((from + count + kWord - 1) / kWord);
  std::uint64_t state = state_;  // which the compiler need not store for each word
  for (std::uint64_t& word : words_) word = splitMix(state += kGoldenStep);
  usedOfWord_ = (from + count) % kWord;
  state_ = usedOfWord_ > 0 ? state - kGoldenStep : state;
  return {reinterpret_cast<const char*>(words_.data()) + from, count};
}

std::vector<Option> drawOptions(const Argument& list, Weights weights) {
  if (list.text.find_first_of(",:") == std::string_view::npos) return {{list, true}};
  const bool percent = weights == Weights::kPercent;
  std::vector<Option> options;
  std::vector<double> bounds;
  double sum = 0;
  for (std::string_view rest = list.text; !rest.empty(); bounds.push_back(sum)) {
    std::string_view entry = trimmed(takeUntil(rest, ','));
    options.push_back({{list.name, trimmed(takeUntil(entry, ':'))}});
    if (entry.ends_with('%')) entry.remove_suffix(1);
    const double weight =
        entry.empty() && !percent ? 1 : toNumber<double>(trimmed(entry)).value_or(-1);
    if (std::isnan(weight) || weight < 0 || weight > kHeaviest) rejectWeights(list, weights);
    sum += weight;
  }
  constexpr double kRounding = 1e-9;
  if (percent ? sum > kWholePercent + kRounding : sum < kRounding) rejectWeights(list, weights);

  const double point = fractionOf(randomNumber()) * (percent ? kWholePercent : sum);
  const auto hit = std::upper_bound(bounds.begin(), bounds.end(), point);
  if (hit != bounds.end()) options[hit - bounds.begin()].chosen = true;
  return options;
}

void sendRandomBytes(http::Response& response, std::uint64_t size, std::uint64_t seed) {
  constexpr std::uint64_t kPiece = std::uint64_t{64} << 10;
  RandomBytes random(seed);
  if (size <= kPiece) return response.send(random.next(size));
  response.contentLength(size);
  while (size > 0 && response.write(random.next(std::min(size, kPiece)))) {
    size -= std::min(size, kPiece);
  }
}

}  // namespace gort::handlers
