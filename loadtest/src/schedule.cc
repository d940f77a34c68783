#include "schedule.h"

#include <cmath>

namespace gort::load {

Schedule::Schedule(const Pace& pace) : pace_(pace), random_(pace.seed) {}

void Schedule::advance() {
  ++number_;
  if (pace_.arrivals == Arrivals::kFixed) {
    intervals_ += 1;
  } else {
    // std::exponential_distribution differs between standard libraries; a seed should not.
    const double uniform = static_cast<double>(random_() >> 11) * 0x1p-53;
    intervals_ -= std::log1p(-uniform);
  }
  // By the time t, rate * t + slope * t^2 / 2 requests are due. This root holds for no slope too.
  const double slope =
      (pace_.finalRate.value_or(pace_.rate) - pace_.rate) / toSeconds(pace_.duration);
  const double squared = pace_.rate * pace_.rate + 2 * slope * intervals_;
  const double rateThen = slope == 0 ? pace_.rate : std::sqrt(squared);
  due_ = squared < 0 ? pace_.duration : fromSeconds(2 * intervals_ / (pace_.rate + rateThen));
}

}  // namespace gort::load
