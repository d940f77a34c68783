// Why a body will never be whole, for the goroutine that reads it.
#pragma once

#include <new>
#include <system_error>

#include "message.h"

namespace gort::http::detail {

class BodyFault {
 public:
  explicit operator bool() const noexcept { return static_cast<bool>(error_); }
  /// What Request::read() fails with.
  std::error_code error() const noexcept { return error_; }
  const Refusal* refusal() const noexcept { return error_ ? &refusal_ : nullptr; }

  void set(int status, std::string_view cause) noexcept {
    error_ = std::make_error_code(errorFor(status));
    refusal_.status = status;
    try {
      refusal_.cause = cause;
    } catch (const std::bad_alloc&) {  // the status still says it
    }
  }
  void setGone() noexcept { set(0, "the client has gone"); }
  void setTooSlow() noexcept { set(408, "timed out waiting for the request's body"); }

  /// Calls `step` unless there is a fault, and makes one of a lack of memory or budget.
  void guard(auto step) noexcept {
    try {
      if (!error_) step();
    } catch (const Error& overBudget) {
      set(overBudget.status(), overBudget.what());
    } catch (const std::bad_alloc&) {
      set(503, "out of memory");
    }
  }

 private:
  static std::errc errorFor(int status) noexcept {
    switch (status) {
      case 0:
        return std::errc::connection_reset;
      case 408:
        return std::errc::timed_out;
      case 413:
      case 431:
        return std::errc::message_size;
      case 503:
        return std::errc::not_enough_memory;
      default:
        return std::errc::bad_message;
    }
  }

  std::error_code error_;
  Refusal refusal_;
};

}  // namespace gort::http::detail
