// Parameters with limits. A bad one throws http::Error 400, naming it and what it takes.
#pragma once

#include <gort/internal/argument.h>

namespace gort::handlers {

using http::detail::Argument;
using http::detail::kLongestWait;
using http::detail::toBytes;
using http::detail::toNanoseconds;
using http::detail::toNumber;

inline constexpr std::uint64_t kLargestPayload = std::uint64_t{4} << 30;

/// `ms`: from 0 to ten minutes, fractions too; 10 if absent.
double millisecondsParam(const http::Request& request);

std::uint64_t countParam(const http::Request& request, std::string_view name,
                         std::uint64_t fallback, std::uint64_t max);

bool switchParam(const http::Request& request, std::string_view name, bool fallback);

}  // namespace gort::handlers
