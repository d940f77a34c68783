// An experiment's clients: one plain thread that keeps so many connections busy with real routes.
#pragma once

#include <gort/admin.h>

#include <chrono>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "client.h"

namespace gort::admin::live {

/// A number of connections for each job.
struct Crowd {
  int hogs = 0;  ///< These two ask again as soon as they are answered.
  int blockers = 0;
  int parked = 0;  ///< Each has had one reply, and stays open.
  int sized = 0;   ///< Sets of one for each of admin::Load::sized, which pause between requests.
};

inline constexpr std::chrono::seconds kLongestExperiment{300};

class Load {
 public:
  /// Starts its thread. Throws: std::system_error.
  Load(const Target& target, const Options& options);

  /// Returns at once; the connections follow.
  void set(const Crowd& crowd, std::size_t hogKind);
  /// The connections that are in place. A parked one counts once it has been answered.
  Crowd reached() const;

 private:
  struct Member : Client {
    void noteReply(std::string_view) noexcept override { answered = true; }

    bool repeats = false;
    bool answered = false;  ///< Its last request.
  };
  struct Group {
    std::string request;
    std::list<Member> members;
  };

  void run(const std::stop_token& stop);
  void adjust();
  int adjust(Group& group, int count, const std::string& target, bool repeats);
  int adjustSized(int sets);

  const Target& target_;
  const Options& options_;
  Ticker ticker_;
  Group hogs_, blockers_, parked_;
  std::vector<Group> sized_;

  mutable std::mutex lock_;
  Crowd wanted_;
  Crowd reached_;
  std::size_t hogKind_ = 0;

  std::jthread thread_;
};

}  // namespace gort::admin::live
