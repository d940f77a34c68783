// A route's pattern: what it matches, and how two of them compare.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "message.h"

namespace gort::http::detail {

/// Walks along a path's segments. A literal one ends at any slash, since paths are matched decoded.
/// A wildcard's takes in those that came as %2F.
class PathCursor {
 public:
  explicit PathCursor(const Message& message) noexcept
      : rest_(message.path), raw_(message.rawPath) {}

  /// Otherwise it stands at a slash.
  bool atEnd() const noexcept { return rest_.empty(); }
  std::string_view takeLiteral() noexcept {
    std::size_t size = 1;
    while (size < rest_.size() && rest_[size] != '/') ++size;
    return take(size);
  }
  std::string_view takeWildcard() noexcept;
  std::string_view rest() const noexcept { return rest_.substr(1); }

 private:
  std::string_view take(std::size_t size) noexcept {
    const std::string_view taken(rest_.data() + 1, size - 1);
    raw_.remove_prefix(raw_.size() == rest_.size() ? size : rawSizeOf(size));
    rest_.remove_prefix(size);
    return taken;
  }
  std::size_t rawSizeOf(std::size_t size) const noexcept;

  std::string_view rest_;
  std::string_view raw_;
};

struct Pattern {
  struct Segment {
    std::string text;  ///< For a wildcard, its name.
    bool wild = false;
  };

  /// Throws: std::invalid_argument.
  explicit Pattern(std::string_view pattern);
  Pattern() = default;

  /// Whether some request matches both, and neither is the more specific.
  bool conflictsWith(const Pattern& other) const noexcept;
  /// For a request that matches. Empty if there is no such wildcard.
  std::string_view valueOf(std::string_view name, const Message& message) const noexcept;
  bool hasWildcard() const noexcept { return path.find('{') != std::string::npos; }
  std::string text() const { return method.empty() ? path : method + ' ' + path; }

  std::string method;  ///< Empty for any.
  std::string path;
  std::vector<Segment> segments;
  /// If it goes on after the segments with a slash and anything: the name of that, which may be
  /// empty.
  std::optional<std::string> rest;
};

}  // namespace gort::http::detail
