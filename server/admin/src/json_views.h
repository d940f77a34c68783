// The admin address's JSON, each value on one line. The library is slow to compile, so it is here.
#pragma once

#include <gort/stats.h>

#include <string>

#include "live/frame.h"

namespace gort::admin {

std::string toJsonLine(const Snapshot& snapshot);
std::string toJsonLine(const live::Hello& hello);
std::string toJsonLine(const live::Frame& frame);

}  // namespace gort::admin
