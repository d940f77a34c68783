// The simulated machine, as relacy.cc provides it. Models use it through shared.h.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "model/weakening.h"

namespace gort::model {

/// An atomic word. Another thread may run before each operation, and a load may be stale as far as
/// its order allows.
class Word {
 public:
  enum class Update : std::uint8_t { kExchange, kAdd, kOr };

  explicit Word(std::uint64_t value);
  ~Word();
  Word(const Word&) = delete;
  Word& operator=(const Word&) = delete;

  std::uint64_t load(std::memory_order order, const Site& site) const;
  void store(std::uint64_t value, std::memory_order order, const Site& site);
  std::uint64_t update(Update kind, std::uint64_t operand, std::memory_order order,
                       const Site& site);
  bool compareExchange(std::uint64_t& expected, std::uint64_t value, std::memory_order success,
                       std::memory_order failure, const Site& site);

  /// A futex. No other thread runs between the caller's last operation and its sleep.
  void sleep(const Site& site);
  void wakeOne(const Site& site);

 private:
  alignas(8) mutable std::byte storage_[64];
};

/// A word that is not atomic. Two accesses that are not ordered, one of them a write, are a fault.
class PlainWord {
 public:
  explicit PlainWord(std::uint64_t value);
  ~PlainWord();
  PlainWord(const PlainWord&) = delete;
  PlainWord& operator=(const PlainWord&) = delete;

  std::uint64_t read(const Site& site) const;
  void write(std::uint64_t value, const Site& site);

 private:
  alignas(8) mutable std::byte storage_[48];
};

void sequentialFence(const Site& site);

/// A point in one thread's run.
struct Moment {
  int thread = 0;
  std::uint64_t time = 0;
};
Moment thisMoment();
bool happensBeforeNow(Moment moment);

/// Lets other threads run here. It orders nothing.
void step();
/// The same in a loop that waits for one of them.
void backOff(Site site = Site::here());

void require(bool condition, const char* fault, Site site = Site::here());

}  // namespace gort::model
