// The rules of RFC 9112 that llhttp leaves to its user.
#pragma once

#include <string_view>

#include "message.h"

namespace gort::http::detail {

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

bool offersUpgrade(const Message& message, std::string_view protocol) noexcept;

/// For a request line, without its line end, whose method llhttp does not know.
Fault judgeUnknownMethod(std::string_view line) noexcept;

/// Empty unless the target is an http or https URL.
std::string_view authorityOf(std::string_view target) noexcept;

struct TargetParts {
  std::string_view path;  ///< Not decoded.
  std::string_view query;
};

/// Splits a target that judgeHead() has passed.
TargetParts splitTarget(std::string_view target) noexcept;

}  // namespace gort::http::detail
