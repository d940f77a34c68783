#include "workloads.h"

#include <openssl/evp.h>

#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace gort::handlers {
namespace {

constexpr std::uint64_t kSeed = 0x9E3779B97F4A7C15;

// Marsaglia's xorshift. Always inlined, so that loopWork() is call-free in a debug build too.
[[gnu::always_inline]] inline std::uint64_t scramble(std::uint64_t x) noexcept {
  x ^= x << 13;
  x ^= x >> 7;
  return x ^ (x << 17);
}

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not compute SHA-256");
}

/// What every allocWork() shares: the latest few words of any of them.
class Noticeboard {
 public:
  void post(std::uint64_t key, const std::string& word) {
    const std::lock_guard held(lock_);
    words_.erase(key % kSlots);
    words_.emplace(key % kSlots, word);
  }

 private:
  static constexpr std::uint64_t kSlots = 64;
  std::mutex lock_;
  std::map<std::uint64_t, std::string> words_;
};

}  // namespace

std::uint64_t loopWork(std::uint64_t steps, const std::atomic<bool>& lost) {
  std::uint64_t state = kSeed;
  for (; steps > 0 && !lost.load(std::memory_order_relaxed); --steps) {
    for (int round = 0; round < 64; ++round) state = scramble(state);
  }
  return state;
}

std::uint64_t hashWork(std::uint64_t steps, const std::atomic<bool>& lost) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  require(context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1);
  std::array<std::uint64_t, 128> block{};
  for (std::uint64_t step = 0; step < steps && !lost.load(std::memory_order_relaxed); ++step) {
    block[0] = step;
    require(EVP_DigestUpdate(context.get(), block.data(), sizeof block) == 1);
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  require(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1);
  std::uint64_t checksum = 0;
  std::memcpy(&checksum, digest.data(), sizeof checksum);
  return checksum;
}

std::uint64_t allocWork(std::uint64_t steps, const std::atomic<bool>& lost) {
  // Never destroyed: a request may still be running while the process exits.
  static Noticeboard& board = *new Noticeboard;
  constexpr int kWordsPerStep = 8;
  std::uint64_t state = kSeed;
  for (; steps > 0 && !lost.load(std::memory_order_relaxed); --steps) {
    std::map<std::string, std::vector<std::uint64_t>> index;
    for (int i = 0; i < kWordsPerStep; ++i) {
      state = scramble(state);
      index["word " + std::to_string(state)].push_back(state);
    }
    const auto& [word, values] = *index.begin();
    state = scramble(state + word.size() + values.front()) | 1;
    board.post(state >> 1, word);
  }
  return state;
}

}  // namespace gort::handlers
