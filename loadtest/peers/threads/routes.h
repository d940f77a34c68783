// /healthz, /echo and /cpu, with the work of gort-echo's.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "workloads.h"

namespace peer {

struct Reply {
  std::string_view status;
  std::string_view type;
  std::string body;
};

class Routes {
 public:
  /// Calibrates the work, so make it while the process is idle.
  Routes();

  /// Returns nothing if the work was given up because `lost` was set.
  std::optional<Reply> answer(std::string_view target, std::string body,
                              const std::atomic<bool>& lost) const;

 private:
  struct Kind {
    std::string_view name;
    gort::handlers::Workload work;
    double stepsPerMs = 0;
  };

  std::optional<Reply> compute(std::string_view query, const std::atomic<bool>& lost) const;

  std::array<Kind, 4> kinds_ = {{{"loop", gort::handlers::loopWork},
                                 {"calls", gort::handlers::callsWork},
                                 {"hash", gort::handlers::hashWork},
                                 {"alloc", gort::handlers::allocWork}}};
};

}  // namespace peer
