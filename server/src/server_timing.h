// The Server-Timing header: a request's account, up to the head of its reply.
#pragma once

#include <gort/http.h>

#include <array>

namespace gort::http::detail {

class Account;

bool asksForTiming(const Request& request) noexcept;

using TimingText = std::array<char, 448>;

/// Allocates nothing. Waits.
std::string_view formatServerTiming(const Account& account, TimingText& text) noexcept;

}  // namespace gort::http::detail
