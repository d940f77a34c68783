// Query parameters with limits. A bad one throws http::Error 400, naming it and what it takes.
#pragma once

#include <gort/http.h>

#include <cstdint>
#include <string_view>

namespace gort::handlers {

/// `ms`: from 0 to ten minutes, fractions too; 10 if absent.
double millisecondsParam(const http::Request& request);

std::uint64_t countParam(const http::Request& request, std::string_view name,
                         std::uint64_t fallback, std::uint64_t max);

/// 0, 1, false or true.
bool switchParam(const http::Request& request, std::string_view name, bool fallback);

[[noreturn]] void rejectParam(std::string_view name, std::string_view value,
                              std::string_view expected);

/// The status that counts a request whose client left before its reply, as in nginx.
inline constexpr int kClientGone = 499;

}  // namespace gort::handlers
