// When each request is due. Nothing that the server does can change it: that makes the loop open.
#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "clock.h"

namespace gort::load {

enum class Arrivals { kFixed, kPoisson };

struct Pace {
  double rate = 1000;  ///< Requests a second.
  Duration duration = std::chrono::seconds(10);
  Arrivals arrivals = Arrivals::kFixed;
  std::uint64_t seed = 1;
  std::optional<double> finalRate;  ///< The rate moves evenly to this over the duration.
};

class Schedule {
 public:
  explicit Schedule(const Pace& pace);

  bool done() const { return due_ >= pace_.duration; }
  /// When the next request is due, from the start of the run.
  Duration due() const { return due_; }
  /// The next request's number, from 0.
  std::uint64_t number() const { return number_; }
  void advance();

 private:
  Pace pace_;
  std::mt19937_64 random_;
  std::uint64_t number_ = 0;
  double intervals_ = 0;  // mean intervals so far: whole at a fixed rate, so no error builds up
  Duration due_{};
};

}  // namespace gort::load
