// What a model is, and how it is checked. A model is a few threads over the variables of shared.h.
//
// Invariant: a model passes only if the checker finds no fault in it, and finds one under each of
// its weakenings. So a model that has stopped exercising its protocol fails.
// Not chosen: using Relacy in each model. It redefines `new`, `errno` and the memory orders as
// macros, and takes seconds to compile, so only relacy.cc sees it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <vector>

namespace gort::model {

/// Made anew for each execution. It must not allocate.
class Model {
 public:
  virtual ~Model() = default;
  virtual void thread(int index) = 0;
  /// Once every thread has returned. One that sleeps for ever is a fault.
  virtual void atEnd() {}
};

enum class Op : std::uint8_t { kLoad, kStore, kUpdate, kFence };

/// One fault put in on purpose. It names its place by function, so shipped code needs no hook.
struct Weakening {
  enum class How : std::uint8_t { kRelax, kSplit, kOmit };
  How how;
  std::string_view name;
  Op op = Op::kUpdate;
  int nth = 0;
};

/// Makes relaxed the `nth` such operation of `function`, counting those that are not, from 0, in
/// the order in which they are first reached. A relaxed fence is none.
constexpr Weakening relax(std::string_view function, Op op, int nth = 0) {
  return {Weakening::How::kRelax, function, op, nth};
}
/// Turns a read-modify-write into a load and a store.
constexpr Weakening split(std::string_view function, int nth = 0) {
  return {Weakening::How::kSplit, function, Op::kUpdate, nth};
}
/// Leaves out the step that a model has put under `if (does(step))`.
constexpr Weakening omit(std::string_view step) { return {Weakening::How::kOmit, step}; }

struct Bounds {
  int threads;
  int preemptions;  ///< Every schedule with at most this many is tried.
  int samples;      ///< And then this many with any number, from fixed seeds.
};

inline constexpr std::size_t kMaxModelSize = std::size_t{32} << 10;

struct Check {
  std::string_view name;
  Model* (*make)(void* storage);
  Bounds bounds;
  std::vector<Weakening> weakenings;
};

std::vector<Check>& allChecks();

/// Define one at namespace scope for each model.
template <class M>
struct Register {
  Register(std::string_view name, Bounds bounds, std::vector<Weakening> weakenings) {
    static_assert(sizeof(M) <= kMaxModelSize);
    const auto make = [](void* storage) -> Model* { return new (storage) M; };
    allChecks().push_back({name, make, bounds, std::move(weakenings)});
  }
};

struct Outcome {
  enum class Kind : std::uint8_t { kSound, kFault, kTooLong };
  Kind kind = Kind::kSound;
  std::uint64_t executions = 0;
  std::string fault;    ///< One line.
  std::string history;  ///< Each step that led to it.
};

/// Stops at the first fault.
Outcome explore(const Check& check);

}  // namespace gort::model
