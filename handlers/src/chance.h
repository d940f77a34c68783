// Random choices and random bytes.
#pragma once

#include <gort/http.h>

#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "params.h"

namespace gort::handlers {

std::uint64_t randomNumber() noexcept;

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
