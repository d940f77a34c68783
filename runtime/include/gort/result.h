#pragma once

#include <optional>
#include <system_error>
#include <utility>

namespace gort {

namespace detail {
struct Failure {};
}  // namespace detail

/// A value, or the reason why there is none. Test it like a pointer.
template <class T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(std::error_code error) noexcept requires(!std::is_same_v<T, std::error_code>)
      : error_(error) {}
  Result(std::errc error) noexcept requires(!std::is_same_v<T, std::errc>)
      : error_(std::make_error_code(error)) {}
  // For generic code, where T may itself be an error.
  Result(std::in_place_t, T&& value) : value_(std::in_place, std::move(value)) {}
  Result(detail::Failure, std::error_code error) noexcept : error_(error) {}

  explicit operator bool() const noexcept { return value_.has_value(); }
  /// Zero when there is a value.
  std::error_code error() const noexcept { return error_; }

  /// These throw std::system_error when there is no value.
  T& value() & { return check(), *value_; }
  const T& value() const& { return check(), *value_; }
  T value() && { return check(), std::move(*value_); }
  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(*this).value(); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  void check() const {
    if (!value_) throw std::system_error(error_);
  }

  std::optional<T> value_;
  std::error_code error_;
};

/// Success, or the reason for a failure.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() noexcept = default;
  Result(std::error_code error) noexcept : error_(error) {}
  Result(std::errc error) noexcept : error_(std::make_error_code(error)) {}

  explicit operator bool() const noexcept { return !error_; }
  std::error_code error() const noexcept { return error_; }

  /// Throws std::system_error after a failure.
  void value() const {
    if (error_) throw std::system_error(error_);
  }

 private:
  std::error_code error_;
};

}  // namespace gort
