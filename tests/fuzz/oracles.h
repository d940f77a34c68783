// What must hold of any conversation. A broken rule aborts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gort::fuzz {

/// What the server tells its access log about one reply.
struct Logged {
  std::string method;
  std::string target;
  bool refused = false;
  int status = 0;
  std::uint64_t bytesReceived = 0;
  std::uint64_t bytesSent = 0;
  bool cut = false;
};

struct Conversation {
  std::string_view input;
  std::string_view output;
  const std::vector<Logged>& log;
};

/// Checks each reply against its request. Returns what may not depend on the cuts: the replies
/// without times, chunk sizes and 100 Continue, up to the first that is left to chance.
std::vector<std::string> judge(const Conversation& conversation);

}  // namespace gort::fuzz
