#include "content_writer.h"

#include <algorithm>
#include <utility>

#include "../encoding.h"
#include "../json.h"

namespace gort::handlers::httpbin {
namespace {

/// Lays the fields out as toJson() does.
class ContentWriter {
 public:
  ContentWriter(std::string object, const PieceSink& sink)
      : piece_(std::move(object)), sink_(sink) {
    piece_.resize(piece_.size() - kEnd.size());
  }

  std::string write(std::string_view body, const Content& content) && {
    raw(",\n  \"data\": ");
    string(body, content.binaryType());
    raw(",\n  \"files\": ");
    lists(content.files());
    raw(",\n  \"form\": ");
    lists(content.form());
    raw(",\n  \"json\": ");
    raw(content.json());
    raw(kEnd);
    return std::move(piece_);
  }

 private:
  static constexpr std::string_view kEnd = "\n}\n";
  static constexpr std::size_t kPiece = std::size_t{48} << 10;
  static constexpr std::size_t kSlice = std::size_t{6} << 10;  // base64 needs a multiple of 3

  void raw(std::string_view json) {
    while (!json.empty() && wanted_) {
      if (piece_.size() >= kPiece) {
        wanted_ = sink_(piece_);
        piece_.clear();
      }
      const std::string_view part = json.substr(0, kPiece - piece_.size());
      piece_ += part;
      json.remove_prefix(part.size());
    }
  }

  void escaped(std::string_view text) {
    while (!text.empty() && wanted_) {
      std::size_t size = std::min(text.size(), kSlice);
      // A character is at most 4 bytes, and all but its first start with the bits 10.
      while (size < text.size() && size > kSlice - 3 && (text[size] & 0xC0) == 0x80) --size;
      raw(jsonEscaped(text.substr(0, size)));
      text.remove_prefix(size);
    }
  }

  void string(std::string_view bytes, std::optional<std::string_view> binaryType) {
    raw("\"");
    if (binaryType) {
      escaped(dataUrl({}, *binaryType));
      for (std::size_t at = 0; at < bytes.size() && wanted_; at += kSlice) {
        raw(base64(bytes.substr(at, kSlice)));
      }
    } else {
      escaped(bytes);
    }
    raw("\"");
  }

  void string(std::string_view bytes) {
    string(bytes, isUtf8(bytes) ? std::nullopt : std::optional<std::string_view>(""));
  }

  void lists(const Content::Lists& lists) {
    const Content::Field* last = nullptr;
    for (const Content::Field& field : lists) {
      if (last != nullptr && last->name == field.name) {
        raw(",\n      ");
      } else {
        raw(last == nullptr ? "{\n    " : "\n    ],\n    ");
        string(field.name);
        raw(": [\n      ");
      }
      string(field.value);
      last = &field;
    }
    raw(lists.empty() ? "{}" : "\n    ]\n  }");
  }

  std::string piece_;
  const PieceSink& sink_;
  bool wanted_ = true;
};

}  // namespace

std::string writeWithContent(std::string object, std::string_view body, const Content& content,
                             const PieceSink& sink) {
  return ContentWriter(std::move(object), sink).write(body, content);
}

}  // namespace gort::handlers::httpbin
