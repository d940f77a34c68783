#include <gort/http.h>
#include <gort/internal/http_text.h>
#include <gort/internal/multipart.h>
#include <gort/internal/split.h>

#include <optional>

namespace gort::http::detail {
namespace {

constexpr std::size_t kMostParts = 100'000;
constexpr std::size_t kMemoryPerPart = 512;  // with its place in a list by name
constexpr auto kAbsent = std::string_view::npos;

[[noreturn]] void rejectMultipart(const std::string& cause) {
  throw Error(400, "the multipart body " + cause);
}

/// Takes a parameter's value, quoted or not, off `text`, and the semicolon after it.
std::string takeValue(std::string_view& text) {
  if (!text.starts_with('"')) return std::string(trimmed(takeUntil(text, ';')));
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    // Browsers do not escape a backslash, so before anything else it stands for itself.
    if (text.substr(at, 2) == "\\\"" || text.substr(at, 2) == "\\\\") ++at;
    value += text[at];
  }
  text.remove_prefix(at);
  takeUntil(text, ';');
  return value;
}

/// From a header's value of the form `type; name=value; ...`. Empty if it is not there.
std::string parameterOf(std::string_view text, std::string_view wanted) {
  for (std::size_t equals = 0; (equals = text.find('=')) != kAbsent;) {
    std::string_view name = text.substr(0, equals);
    name = trimmed(name.substr(name.rfind(';') + 1));
    text.remove_prefix(std::min(text.find_first_not_of(' ', equals + 1), text.size()));
    std::string value = takeValue(text);
    if (equalsIgnoreCase(name, wanted)) return value;
  }
  return {};
}

struct Delimiter {
  std::size_t begin;  ///< Of its dashes.
  std::size_t end;    ///< After its line.
  bool last;
};

/// The first line that is `--boundary` or `--boundary--`, with nothing but white space after it.
std::optional<Delimiter> findDelimiter(std::string_view text, std::string_view dashed) noexcept {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t begin = text.size() - rest.size();
    const std::string_view line = takeUntil(rest, '\n');
    if (!line.starts_with(dashed)) continue;
    const std::string_view after = trimmed(line.substr(dashed.size()));
    if (after.empty() || after == "--")
      return Delimiter{begin, text.size() - rest.size(), !after.empty()};
  }
  return std::nullopt;
}

/// `text` lies between two delimiters, and so ends in the line end that belongs to the second.
Part parsePart(std::string_view text, bool crlf, Reservation& memory) {
  memory.add(kMemoryPerPart);
  Part part;
  for (std::string_view line; !trimmed(line = takeUntil(text, '\n')).empty();) {
    if (line.find(':') == kAbsent)
      rejectMultipart("has a part with no empty line after its headers");
    if (!equalsIgnoreCase(takeUntil(line, ':'), "Content-Disposition")) continue;
    memory.add(4 * line.size());  // the name, and each value as it is copied while it grows
    part.name = parameterOf(line, "name");
    part.isFile = !parameterOf(line, "filename").empty() || !parameterOf(line, "filename*").empty();
  }
  if (text.ends_with('\n')) text.remove_suffix(crlf && text.ends_with("\r\n") ? 2 : 1);
  part.content = text;
  return part;
}

}  // namespace

std::vector<Part> parseMultipart(std::string_view contentType, std::string_view body,
                                 Reservation& memory) {
  const std::string boundary = parameterOf(contentType, "boundary");
  if (boundary.empty()) rejectMultipart("has no boundary in its Content-Type");
  const std::string dashed = "--" + boundary;
  std::optional<Delimiter> delimiter = findDelimiter(body, dashed);
  if (!delimiter) rejectMultipart("does not hold the boundary of its Content-Type");
  const bool crlf = body.substr(0, delimiter->end).ends_with("\r\n");

  std::vector<Part> parts;
  for (std::size_t count = 1; !delimiter->last; ++count) {
    if (count > kMostParts)
      rejectMultipart("has more than " + std::to_string(kMostParts) + " parts");
    body.remove_prefix(delimiter->end);
    delimiter = findDelimiter(body, dashed);
    if (!delimiter) rejectMultipart("ends before its closing boundary");
    Part part = parsePart(body.substr(0, delimiter->begin), crlf, memory);
    if (!part.name.empty()) parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace gort::http::detail
