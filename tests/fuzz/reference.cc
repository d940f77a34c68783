#include "fuzz/reference.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "fuzz/require.h"

namespace gort::fuzz {
namespace {

using http::detail::equalsIgnoreCase;

enum class Ends { kCrlf, kCrlfOrLf };

std::string_view take(std::string_view& text, std::size_t size) {
  require(size <= text.size(), "a message is whole", text);
  const std::string_view front = text.substr(0, size);
  text.remove_prefix(size);
  return front;
}

std::string_view takeLine(std::string_view& text, Ends ends) {
  std::string_view line = take(text, text.find('\n'));
  text.remove_prefix(1);
  require(line.ends_with('\r') || ends == Ends::kCrlfOrLf, "a line ends in CRLF", line);
  if (line.ends_with('\r')) line.remove_suffix(1);
  require(line.find('\r') == std::string_view::npos, "a line has no bare CR", line);
  return line;
}

std::string_view withoutBlanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::optional<std::size_t> numberIn(std::string_view text, int base) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

void takeFields(std::string_view& text, Ends ends, Message& into) {
  for (std::string_view line; !(line = takeLine(text, ends)).empty();) {
    const std::size_t colon = line.find(':');
    require(colon < line.size() && http::detail::isToken(line.substr(0, colon)),
            "a header has a name", line);
    require(std::none_of(line.begin(), line.end(),
                         [](char c) { return http::detail::isControl(c) && c != '\t'; }),
            "a header has no control character", line);
    into.headers.emplace_back(line.substr(0, colon), withoutBlanks(line.substr(colon + 1)));
  }
}

std::string takeChunks(std::string_view& text) {
  for (std::string body;;) {
    const std::string_view line = takeLine(text, Ends::kCrlf);
    const auto size = numberIn(line.substr(0, line.find_first_of("; \t")), 16);
    require(size.has_value(), "a chunk starts with its size", line);
    if (size == 0) {
      Message trailers;
      takeFields(text, Ends::kCrlf, trailers);
      return body;
    }
    body += take(text, *size);
    require(take(text, 2) == "\r\n", "a chunk ends in CRLF", line);
  }
}

}  // namespace

bool takeBody(std::string_view& text, Message& message) {
  const auto lengths = message.values("Content-Length");
  const auto codings = message.values("Transfer-Encoding");
  require(lengths.size() + codings.size() <= 1, "a body is framed in one way", message.line);
  if (!codings.empty()) {
    // A list may have empty items.
    const std::string_view coding =
        codings[0].substr(std::min(codings[0].find_first_not_of(", \t"), codings[0].size()));
    require(equalsIgnoreCase(coding, "chunked"), "the only coding is chunked", codings[0]);
    message.body = takeChunks(text);
  } else if (!lengths.empty()) {
    const auto length = numberIn(lengths[0], 10);
    require(length.has_value(), "a length is a number", lengths[0]);
    message.body = take(text, *length);
  }
  return lengths.size() + codings.size() > 0;
}

std::vector<std::string_view> Message::values(std::string_view name) const {
  std::vector<std::string_view> found;
  for (const auto& header : headers) {
    if (equalsIgnoreCase(header.first, name)) found.push_back(header.second);
  }
  return found;
}

Message takeRequestHead(std::string_view& text) {
  take(text, text.find_first_not_of("\r\n"));
  Message request{.line = takeLine(text, Ends::kCrlfOrLf)};
  takeFields(text, Ends::kCrlfOrLf, request);
  return request;
}

int statusOf(const Message& reply) {
  return static_cast<int>(numberIn(reply.line.substr(9, 3), 10).value_or(0));
}

Message takeReply(std::string_view& text, bool toHead) {
  Message reply{.line = takeLine(text, Ends::kCrlf)};
  require(reply.line.starts_with("HTTP/1.1 ") && reply.line.find(' ', 9) == 12 &&
              statusOf(reply) >= 100 && statusOf(reply) <= 599,
          "a reply starts with a status line", reply.line);
  takeFields(text, Ends::kCrlf, reply);
  const int status = statusOf(reply);
  require(status < 200 || reply.values("Date").size() == 1, "a reply has one Date", reply.line);
  if (status < 200 || status == 204) {
    require(reply.values("Content-Length").empty() && reply.values("Transfer-Encoding").empty(),
            "1xx and 204 frame no body", reply.line);
  } else if (!toHead && status != 304 && !takeBody(text, reply)) {
    const auto options = reply.values("Connection");
    require(std::count(options.begin(), options.end(), "close") == 1,
            "a body without framing ends at an announced close", reply.line);
    reply.body = take(text, text.size());
  }
  return reply;
}

std::optional<Frame> takeFrame(std::string_view& text) {
  if (text.size() < 2) return std::nullopt;
  Frame frame{
      .final = (text[0] & 0x80) != 0, .masked = (text[1] & 0x80) != 0, .opcode = text[0] & 0x7f};
  std::uint64_t size = text[1] & 0x7f;
  const std::size_t sizeBytes = size == 127 ? 8 : size == 126 ? 2 : 0;
  const std::size_t start = 2 + sizeBytes + (frame.masked ? 4 : 0);
  if (text.size() < start) return std::nullopt;
  if (sizeBytes > 0) size = 0;
  for (const unsigned char byte : text.substr(2, sizeBytes)) size = size << 8 | byte;
  if (text.size() - start < size) return std::nullopt;
  frame.payload = text.substr(start, size);
  for (std::size_t i = 0; frame.masked && i < size; ++i) {
    frame.payload[i] = static_cast<char>(frame.payload[i] ^ text[start - 4 + i % 4]);
  }
  text.remove_prefix(start + size);
  return frame;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto byte =
        text[0] == '%' && text.size() >= 3 ? numberIn(text.substr(1, 2), 16) : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return plain;
}

}  // namespace gort::fuzz
