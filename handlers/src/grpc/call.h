// One call of gRPC's protocol over HTTP: messages with their sizes, a deadline, and a status in the
// trailers.
#pragma once

#include <gort/http.h>
#include <gort/internal/memory_budget.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "schema.h"

namespace gort::handlers::grpc {

enum class Code : std::uint32_t {
  kOk = 0,
  kCancelled = 1,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kResourceExhausted = 8,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kLast = 16,
};

/// Thrown, it ends the call.
struct Status {
  Code code = Code::kOk;
  std::string message;
};

/// Each call that waits throws Status when the deadline passes or the client goes.
class Call {
 public:
  Call(const Schema::Method& method, const http::Request& request, http::Response& response);

  /// Valid until the next. Nothing at the end of the client's messages. Between two of them,
  /// `stop` ends the call. Waits.
  std::optional<Fields> receive(const std::stop_token& stop = {});
  /// For a method that takes exactly one. Waits.
  Fields receiveOnly();

  /// Empty at first, and after each send().
  Fields reply() const noexcept { return Fields(*reply_); }
  /// Waits.
  void send();

  /// Returns early at a stop request. Waits.
  void sleep(const Deadline& until);
  /// Calls `work` with a flag that is set when it should give up. Waits.
  void compute(const std::function<void(const std::atomic<bool>&)>& work);

  const http::Request& request() const noexcept { return request_; }
  bool hasReplied() const noexcept { return hasReplied_; }

 private:
  std::size_t fill(std::span<char> into, const std::stop_token& stop);
  void checkDeadline() const;

  const http::Request& request_;
  http::Response& response_;
  const Clock::time_point deadline_;
  http::detail::Reservation memory_;
  std::string bytes_;
  const std::unique_ptr<protobuf::Message> received_;
  const std::unique_ptr<protobuf::Message> reply_;
  bool hasReplied_ = false;
};

/// Runs `body` for the request, and sends the status that it ends with.
void serve(const Schema::Method& method, const std::function<void(Call&)>& body,
           const http::Request& request, http::Response& response);

}  // namespace gort::handlers::grpc
