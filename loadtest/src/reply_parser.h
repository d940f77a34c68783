// Finds the end of one reply and compares its body with the request's. Never sees a socket.
#pragma once

#include <llhttp.h>

#include <string>
#include <string_view>

#include "request.h"

namespace gort::load {

class ReplyParser {
 public:
  enum class State { kIncomplete, kComplete, kMalformed };

  ReplyParser() = default;
  ReplyParser(const ReplyParser&) = delete;  // llhttp points back at it
  ReplyParser& operator=(const ReplyParser&) = delete;

  /// Starts on the reply to `request`, sent with `stamp`.
  void expect(const Request& request, const Stamp& stamp);

  /// Interim (1xx) replies are passed over.
  State feed(std::string_view bytes);

  /// The server has closed, which completes a reply that states no length.
  State finish();

  int status() const { return parser_.status_code; }
  bool echoed() const { return bodyMatches_ && bodySize_ == request_->bodySize(); }
  /// Whether the connection can carry another request.
  bool keepAlive() const { return keepAlive_; }
  /// What was wrong, after kMalformed.
  std::string fault() const;

 private:
  static const llhttp_settings_t& settings();
  int onHeaders() const;
  int onBody(std::string_view bytes);
  int onEnd();
  bool interim() const { return status() / 100 == 1 && status() != 101; }

  const Request* request_ = nullptr;
  llhttp_t parser_{};
  Stamp stamp_{};
  std::size_t bodySize_ = 0;
  bool bodyMatches_ = true;
  bool complete_ = false;
  bool keepAlive_ = false;
};

}  // namespace gort::load
