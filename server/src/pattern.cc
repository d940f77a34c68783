#include "pattern.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <stdexcept>

namespace gort::http::detail {
namespace {

constexpr AlnumAnd kWildcardChars("_");

bool methodsOverlap(std::string_view a, std::string_view b) noexcept {
  const auto asGet = [](std::string_view method) { return method == "HEAD" ? "GET" : method; };
  return a.empty() || b.empty() || asGet(a) == asGet(b);
}

std::size_t rawSizeAt(std::string_view raw, std::size_t at) noexcept {
  return raw[at] == '%' ? 3 : 1;
}

}  // namespace

std::size_t PathCursor::rawSizeOf(std::size_t size) const noexcept {
  std::size_t rawSize = 0;
  for (; size > 0; --size) rawSize += rawSizeAt(raw_, rawSize);
  return rawSize;
}

std::string_view PathCursor::takeWildcard() noexcept {
  std::size_t size = 1;
  for (std::size_t at = rawSizeAt(raw_, 0); at < raw_.size() && raw_[at] != '/'; ++size) {
    at += rawSizeAt(raw_, at);
  }
  return take(size);
}

Pattern::Pattern(std::string_view pattern) {
  const auto reject = [pattern](const std::string& why) {
    throw std::invalid_argument("Server::route: \"" + printable(pattern) + "\" " + why);
  };
  std::string_view left = pattern;
  if (const std::size_t size = kTokenChars.prefix(left);
      size > 0 && left.substr(size).starts_with(' ')) {
    method = left.substr(0, size);
    left.remove_prefix(std::min(left.find_first_not_of(' ', size), left.size()));
  }
  if (!left.starts_with('/')) reject("is not of the form /path or METHOD /path");
  path = left;
  while (!left.empty()) {
    std::string_view segment = left.substr(1, left.find('/', 1) - 1);
    left.remove_prefix(segment.size() + 1);
    if (segment.find_first_of("{}") == std::string_view::npos) {
      if (segment.empty() && left.empty()) {
        rest.emplace();
      } else {
        segments.push_back({std::string(segment)});
      }
      continue;
    }
    if (!segment.starts_with('{') || !segment.ends_with('}')) {
      reject("has a wildcard that is not a whole segment, as in /users/{id}");
    }
    const bool takesRest = segment.ends_with("...}");
    const std::string name(segment.substr(1, segment.size() - (takesRest ? 5 : 2)));
    if (name.empty() || kWildcardChars.prefix(name) != name.size()) {
      reject("has a wildcard whose name is not made of letters, digits and _");
    }
    if (std::ranges::any_of(segments,
                            [&](const Segment& it) { return it.wild && it.text == name; })) {
      reject("has two wildcards named " + name);
    }
    if (takesRest && !left.empty()) reject("goes on after {" + name + "...}");
    if (takesRest) {
      rest = name;
    } else {
      segments.push_back({name, true});
    }
  }
}

bool Pattern::conflictsWith(const Pattern& other) const noexcept {
  if (!methodsOverlap(method, other.method)) return false;
  bool narrower = false, wider = false;
  const std::size_t common = std::min(segments.size(), other.segments.size());
  for (std::size_t i = 0; i < common; ++i) {
    const Segment &mine = segments[i], &theirs = other.segments[i];
    if (!mine.wild && !theirs.wild && mine.text != theirs.text) return false;
    if (mine.wild != theirs.wild && (mine.text.empty() || theirs.text.empty())) return false;
    narrower |= !mine.wild && theirs.wild;
    wider |= mine.wild && !theirs.wild;
  }
  if (segments.size() == other.segments.size()) {
    if (rest.has_value() != other.rest.has_value()) return false;
  } else if (segments.size() < other.segments.size()) {
    if (!rest) return false;
    wider = true;
  } else {
    if (!other.rest) return false;
    narrower = true;
  }
  // For the same paths, the method decides.
  return narrower == wider && (narrower || method == other.method);
}

std::string_view Pattern::valueOf(std::string_view name, const Message& message) const noexcept {
  PathCursor cursor(message);
  for (const Segment& segment : segments) {
    const std::string_view value = segment.wild ? cursor.takeWildcard() : cursor.takeLiteral();
    if (segment.wild && segment.text == name) return value;
  }
  return rest == name && !name.empty() ? cursor.rest() : std::string_view();
}

}  // namespace gort::http::detail
