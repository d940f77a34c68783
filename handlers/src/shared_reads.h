// Lets requests that are in progress together for one small file share one reading of it.
//
// Invariant: a request takes only a reading that began after the request had arrived, so it sees
// every change that its client can know of. Requests that came in one read all can. One
// that is alone on its connection first yields to the others that are ready, if the file is busy.
// Not chosen: a time to live, however short, which goes stale.
#pragma once

#include <gort/deadline.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "file_root.h"

namespace gort::handlers {

class SharedReads {
 public:
  struct Reading {
    std::string name;
    Clock::time_point began;
    std::string content;
    FileVersion version;
  };

  /// The whole file, or else what FileRoot::open gave.
  struct Found {
    std::shared_ptr<const Reading> reading;
    FileRoot::Opened opened;
  };

  /// Throws: as FileRoot does.
  explicit SharedReads(const std::string& root) : root_(root) {}

  /// `name` is as for FileRoot::open. `alone`: its connection has one request at a time. Waits.
  Found find(char* name, Clock::time_point arrived, bool alone);

 private:
  struct alignas(64) Slot {
    std::atomic<Clock::time_point> lastAsked{};
    std::mutex lock;  // only ever tried, since its owner may have been preempted
    std::shared_ptr<const Reading> latest;
  };

  static std::shared_ptr<const Reading> latestSince(Slot& slot, Clock::time_point time,
                                                    const char* name);
  /// Blocks its thread.
  Found read(Slot& slot, char* name);

  FileRoot root_;
  std::array<Slot, 64> slots_;  // by name and P, so that Ps seldom share a cache line
};

}  // namespace gort::handlers
