// A second reading of HTTP and WebSocket, from the RFCs and without llhttp or wslay. Each take…()
// removes what it returns from the front of the text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gort::fuzz {

struct Message {
  std::string_view line;
  std::vector<std::pair<std::string_view, std::string_view>> headers;
  std::string body;

  std::vector<std::string_view> values(std::string_view name) const;
};

/// Only for a request that the server has accepted: aborts if it is unclear where that ends.
Message takeRequestHead(std::string_view& text);
/// Returns false if the head frames none.
bool takeBody(std::string_view& text, Message& message);

/// Aborts unless the reply is whole and well-formed. Its status is 100 to 599.
Message takeReply(std::string_view& text, bool toHead);
int statusOf(const Message& reply);

struct Frame {
  bool final = false;
  bool masked = false;
  int opcode = 0;
  std::string payload;
};

/// Nothing, unless the whole frame is there.
std::optional<Frame> takeFrame(std::string_view& text);

/// Leaves a broken escape as it is.
std::string unescaped(std::string_view text);

}  // namespace gort::fuzz
