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
  due_ = fromSeconds(intervals_ / pace_.rate);
}

}  // namespace gort::load
