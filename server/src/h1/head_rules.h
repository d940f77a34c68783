// The rules of RFC 9112 that llhttp leaves to its user.
#pragma once

#include <string_view>

#include "message.h"

namespace gort::http::detail::h1 {

/// The first byte that a TLS client sends.
inline constexpr char kTlsHandshake = 0x16;

/// A broken rule; status 0 if there is none.
struct Fault {
  int status = 0;
  std::string_view cause;
  explicit operator bool() const noexcept { return status != 0; }
};

struct HeadFacts {
  Fault fault;
  bool expectsContinue = false;
  bool keepAlive = false;
};

/// Checks the method, the form of the target, Host, Transfer-Encoding and Expect.
/// Reads Connection too: llhttp misses an option before a tab, and obeys Proxy-Connection.
HeadFacts judgeHead(const Message& message) noexcept;

/// For a line, without its end, that starts with no method which llhttp knows.
bool isRequestLine(std::string_view line) noexcept;

}  // namespace gort::http::detail::h1
