// /debug/requests: what the flight recorder has kept.
#pragma once

#include <gort/internal/observed.h>

namespace gort::admin {

http::Handler requestsHandler(const http::detail::Observed& observed);

}  // namespace gort::admin
