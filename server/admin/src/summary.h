#pragma once

#include <gort/internal/slow_request.h>

#include <string>

namespace gort::admin {

/// One sentence on the largest parts, such as "Waited 163 ms behind 16 requests to /cpu."
std::string summarise(const http::detail::Breakdown& time);

}  // namespace gort::admin
