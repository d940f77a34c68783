#pragma once

#include <gort/internal/http_text.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace gort::fuzz {

/// Aborts, so that libFuzzer keeps the input.
inline void require(bool holds, const char* rule, std::string_view seen = {},
                    std::string_view expected = {}) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  for (const std::string_view text : {seen, expected}) {
    if (text.empty()) continue;
    std::fprintf(stderr, "  %s\n", http::detail::printable(text.substr(0, 1000)).c_str());
  }
  std::abort();
}

}  // namespace gort::fuzz
