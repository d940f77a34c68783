// The variables that a model's threads share. They have the interfaces of the runtime's own, so
// shipped templates run on them and mirrored code reads like its original.
//
// A model's other members are its bookkeeping: always current, and ordering nothing.
#pragma once

#include "model/memory.h"

namespace gort::model {

/// std::atomic, for an integer or an enumeration, with the current weakening applied.
template <class T>
class Atomic {
  using Order = std::memory_order;
  static constexpr Order kSeqCst = std::memory_order_seq_cst;
  static constexpr Order kRelaxed = std::memory_order_relaxed;

 public:
  Atomic(T value = {}) : word_(bits(value)) {}

  T load(Order order = kSeqCst, Site site = Site::here()) const {
    return static_cast<T>(word_.load(weakened(order, Op::kLoad, site), site));
  }
  void store(T value, Order order = kSeqCst, Site site = Site::here()) {
    word_.store(bits(value), weakened(order, Op::kStore, site), site);
  }
  T exchange(T value, Order order = kSeqCst, Site site = Site::here()) {
    return update(Word::Update::kExchange, bits(value), order, site);
  }
  T fetch_add(T value, Order order = kSeqCst, Site site = Site::here()) {
    return update(Word::Update::kAdd, bits(value), order, site);
  }
  T fetch_sub(T value, Order order = kSeqCst, Site site = Site::here()) {
    return update(Word::Update::kAdd, -bits(value), order, site);
  }
  T fetch_or(T value, Order order = kSeqCst, Site site = Site::here()) {
    return update(Word::Update::kOr, bits(value), order, site);
  }

  bool compare_exchange_strong(T& expected, T value, Order success = kSeqCst,
                               Order failure = kSeqCst, Site site = Site::here()) {
    if (weakened(success, Op::kUpdate, site) == kRelaxed) success = failure = kRelaxed;
    const bool isSplit = isWeakened(Weakening::How::kSplit, Op::kUpdate, site);
    std::uint64_t seen = bits(expected);
    const bool equal =
        word_.compareExchange(seen, isSplit ? seen : bits(value), success, failure, site);
    if (equal && isSplit) word_.update(Word::Update::kExchange, bits(value), success, site);
    expected = static_cast<T>(seen);
    return equal;
  }

 private:
  static std::uint64_t bits(T value) { return static_cast<std::uint64_t>(value); }

  static Order weakened(Order order, Op op, const Site& site) {
    return order != kRelaxed && isWeakened(Weakening::How::kRelax, op, site) ? kRelaxed : order;
  }

  // The halves of a split operation keep its order, so that it loses nothing but its atomicity.
  T update(Word::Update kind, std::uint64_t operand, Order order, const Site& site) {
    using enum Word::Update;
    order = weakened(order, Op::kUpdate, site);
    if (!isWeakened(Weakening::How::kSplit, Op::kUpdate, site)) {
      return static_cast<T>(word_.update(kind, operand, order, site));
    }
    const std::uint64_t before = word_.update(kAdd, 0, order, site);
    if (kind == kAdd) operand += before;
    if (kind == kOr) operand |= before;
    word_.update(kExchange, operand, order, site);
    return static_cast<T>(before);
  }

  Word word_;
};

/// In place of StdSync.
struct ModelSync {
  template <class T>
  using Atomic = model::Atomic<T>;
};

template <class T>
class Relaxed {
 public:
  Relaxed(T value = {}) : value_(value) {}
  T get(Site site = Site::here()) const { return value_.load(std::memory_order_relaxed, site); }
  void set(T value, Site site = Site::here()) {
    value_.store(value, std::memory_order_relaxed, site);
  }

 private:
  Atomic<T> value_;
};

/// An ordinary variable, checked for races.
template <class T>
class Plain {
 public:
  Plain(T value = {}) : word_(static_cast<std::uint64_t>(value)) {}
  T get(Site site = Site::here()) const { return static_cast<T>(word_.read(site)); }
  void set(T value, Site site = Site::here()) {
    word_.write(static_cast<std::uint64_t>(value), site);
  }

 private:
  PlainWord word_;
};

inline void fullFence(Site site = Site::here()) {
  if (!isWeakened(Weakening::How::kRelax, Op::kFence, site)) sequentialFence(site);
}

class Lock {
 public:
  void lock(Site site = Site::here()) {
    while (word_.update(Word::Update::kExchange, 1, std::memory_order_acquire, site) != 0) {
      word_.sleep(site);
    }
  }
  void unlock(Site site = Site::here()) {
    word_.update(Word::Update::kExchange, 0, std::memory_order_release, site);
    word_.wakeOne(site);
  }

 private:
  Word word_{0};
};

class [[nodiscard]] Locked {
 public:
  explicit Locked(Lock& lock, Site site = Site::here()) : lock_(lock), site_(site) {
    lock.lock(site);
  }
  ~Locked() { lock_.unlock(site_); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

 private:
  Lock& lock_;
  Site site_;
};

/// Wakes one thread, now or at its next wait(). Posts do not add up.
class Note {
 public:
  void wait(Site site = Site::here()) {
    while (!tryWait(site)) word_.sleep(site);
  }
  bool tryWait(Site site = Site::here()) {
    return word_.update(Word::Update::kExchange, 0, std::memory_order_acquire, site) != 0;
  }
  void post(Site site = Site::here()) {
    word_.update(Word::Update::kExchange, 1, std::memory_order_release, site);
    word_.wakeOne(site);
  }

 private:
  Word word_{0};
};

}  // namespace gort::model
