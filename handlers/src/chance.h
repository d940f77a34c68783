// Random choices and random bytes.
#pragma once

#include <gort/http.h>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "params.h"

namespace gort::handlers {

std::uint64_t randomNumber() noexcept;
/// From 0 to just below 1.
inline double fractionOf(std::uint64_t number) noexcept {
  return static_cast<double>(number >> 12) * 0x1p-52;
}
/// Bytes that no other replica will draw. Throws: std::runtime_error if OpenSSL fails.
std::string uniqueBytes(std::size_t count);

/// The seed decides them, however they are taken.
class RandomBytes {
 public:
  explicit RandomBytes(std::uint64_t seed) noexcept : state_(seed) {}

  std::uint64_t nextWord() noexcept;
  /// Valid until the next call.
  std::string_view next(std::size_t count);

 private:
  std::uint64_t state_;
  std::size_t usedOfWord_ = 0;
  std::vector<std::uint64_t> words_;
};

enum class Weights : bool {
  kPercent,   ///< As in fortio: they add up to 100 at most, and the rest chooses nothing.
  kRelative,  ///< As in httpbin: only their ratios count, and a missing one is 1.
};

struct Option {
  Argument value;
  bool chosen = false;
};

/// Splits `VALUE:WEIGHT,VALUE:WEIGHT,...` and chooses one at most. A lone value is always chosen.
/// Throws: http::Error 400 for bad weights.
std::vector<Option> drawOptions(const Argument& list, Weights weights);

/// The value that chance chooses. All are read, so that a bad one is refused every time.
template <class Read, class Value = std::invoke_result_t<Read, const Argument&>>
std::optional<Value> draw(const Argument& list, Weights weights, Read read) {
  std::optional<Value> result;
  for (const Option& option : drawOptions(list, weights)) {
    const Value value = std::invoke(read, option.value);
    if (option.chosen) result = value;
  }
  return result;
}

/// Sends that many bytes as the whole reply, in constant memory. The seed decides them. Waits.
void sendRandomBytes(http::Response& response, std::uint64_t size, std::uint64_t seed);

}  // namespace gort::handlers
