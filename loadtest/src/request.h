// The bytes of a request that a run repeats, and of the echo that it expects.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "url.h"

namespace gort::load {

enum class EchoCheck {
  kAuto,  ///< When a body goes to /echo. Other paths and other servers owe us no echo.
  kOn,
  kOff,
};

struct RequestSpec {
  Url url;
  std::string method;                ///< Empty: POST with a body, GET without.
  std::vector<std::string> headers;  ///< Each is "Name: value".
  std::optional<std::string> body;
  bool stamped = false;  ///< Starts each body with the request's number, to catch crossed replies.
  EchoCheck echo = EchoCheck::kAuto;
  bool chunked = false;  ///< The body goes without a length.
};

/// A request's number in hexadecimal, lowest digit first so that even one-byte bodies differ.
using Stamp = std::array<char, 16>;
Stamp stampFor(std::uint64_t number);

/// `size` printable bytes with no short period, so that a dropped or repeated block shows.
std::string generateBody(std::size_t size);

class Request {
 public:
  struct Field {
    std::string name;
    std::string value;
  };

  /// Throws std::invalid_argument for a method or header that would not make valid HTTP.
  explicit Request(RequestSpec spec);

  /// The same request for another URL. They share the body, which may be large.
  Request withUrl(const Url& url) const;

  /// The request in HTTP/1.1: its head, the stamped start of its body, and the rest.
  std::array<std::string_view, 3> pieces(const Stamp& stamp) const;

  /// Its header block in HTTP/2.
  const std::vector<Field>& fields() const { return fields_; }
  /// Copies what fits of the body from `offset` on, and returns how much that is.
  std::size_t copyBody(const Stamp& stamp, std::size_t offset, std::span<char> into) const;

  /// Whether `bytes` are what the body holds at `offset`.
  bool bodyHolds(const Stamp& stamp, std::size_t offset, std::string_view bytes) const;

  std::size_t size() const { return head_.size() + framed_->size(); }
  std::size_t bodySize() const { return body_->size(); }
  const std::string& method() const { return method_; }
  bool isHead() const { return method_ == "HEAD"; }
  bool expectsEcho() const { return expectsEcho_; }
  bool asksToClose() const { return asksToClose_; }

 private:
  void aimAt(const Url& url);

  std::string method_;
  std::vector<Field> given_;  // those that do not depend on the URL
  std::vector<Field> fields_;
  std::string head_;
  std::shared_ptr<const std::string> body_;
  std::string firstChunk_;                     // its size line
  std::shared_ptr<const std::string> framed_;  // what follows that
  EchoCheck echo_ = EchoCheck::kOff;
  std::size_t stampSize_ = 0;
  bool expectsEcho_ = false;
  bool asksToClose_ = false;
};

}  // namespace gort::load
