// An experiment's clients: one plain thread that keeps so many connections busy with real routes.
#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "client.h"

namespace gort::handlers::live {

/// A number of connections for each job.
struct Crowd {
  int hogs = 0;      ///< Each is in one /cpu request, which lasts as long as the experiment.
  int blockers = 0;  ///< Each asks for /block again as soon as it is answered.
  int parked = 0;    ///< Each has had one echo, and stays open.
};

inline constexpr std::chrono::seconds kLongestExperiment{300};

class Load {
 public:
  /// Starts its thread. Throws: std::system_error.
  explicit Load(const Target& target);

  /// Returns at once; the connections follow.
  void set(const Crowd& crowd, std::string_view hogKind);
  /// The connections that are in place. A parked one counts once it has been answered.
  Crowd reached() const;

 private:
  struct Member : Client {
    bool repeats = false;
  };
  struct Group {
    std::string request;
    std::list<Member> members;
  };

  void run(const std::stop_token& stop);
  void adjust();
  int adjust(Group& group, int count, const std::string& request, bool repeats);

  const Target& target_;
  Ticker ticker_;
  Group hogs_, blockers_, parked_;

  mutable std::mutex lock_;
  Crowd wanted_;
  Crowd reached_;
  std::string hogKind_;

  std::jthread thread_;
};

}  // namespace gort::handlers::live
