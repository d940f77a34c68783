// A request's head, whatever protocol has carried it.
#pragma once

#include <gort/http.h>
#include <gort/internal/http_text.h>

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gort::http::detail {

/// A caller may write max() for "no limit", and our sums must not overflow.
inline constexpr std::size_t kLargestLimit = std::numeric_limits<std::size_t>::max() / 8;

enum class Version : std::uint8_t { k10, k11, k2 };

/// The views stay valid, and in place, until the request has been served.
struct Message {
  std::string_view method;
  std::string_view target;
  std::string_view rawPath;
  std::string_view path;  ///< Decoded; `*` for OPTIONS *.
  std::string_view query;
  std::string_view head;
  std::span<const Header> headers;
  std::optional<std::uint64_t> length;  ///< Of the body, if that is known beforehand.
  Version version = Version::k11;
  bool keepAlive = false;

  bool isHttp10() const noexcept { return version == Version::k10; }
  std::string_view versionText() const noexcept {
    return version == Version::k2 ? "HTTP/2.0" : isHttp10() ? "HTTP/1.0" : "HTTP/1.1";
  }
};

/// Why a request cannot be read on. Status 0 means that the client has gone.
struct Refusal {
  int status = 0;
  std::string cause;
};

Refusal overLimit(int status, std::string_view what, std::size_t limit);

/// Whether it is a host, with or without a port.
bool isValidHost(std::string_view host) noexcept;

/// Whether a list such as `keep-alive, Upgrade` has that item, in any letter case.
bool listsOption(std::string_view list, std::string_view option) noexcept;

bool offersUpgrade(const Message& message, std::string_view protocol) noexcept;

/// Empty unless the target is an http or https URL.
std::string_view authorityOf(std::string_view target) noexcept;

struct TargetParts {
  std::string_view path;  ///< Not decoded.
  std::string_view query;
};

/// Splits a target that is a path, `*` or an http URL.
TargetParts splitTarget(std::string_view target) noexcept;

/// Sets the paths and the query from the target. False for a broken percent escape.
/// Throws: std::bad_alloc.
bool findPath(Message& message, auto& decoded) {
  const auto [path, query] = splitTarget(message.target);
  message.path = message.rawPath = path;
  message.query = query;
  if (path.find('%') == std::string_view::npos) return true;
  decoded.makeRoom(path.size());
  const auto size = percentDecode(path, Plus::kStays, decoded.data());
  if (size) message.path = {decoded.data(), *size};
  return size.has_value();
}

}  // namespace gort::http::detail
