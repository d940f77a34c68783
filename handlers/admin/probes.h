// The routes that both addresses have.
#pragma once

#include <gort/http.h>

namespace gort::handlers {

/// Adds /healthz, /readyz and /metrics, which report on `observed`.
void addProbes(http::Server& server, const http::Server& observed);

http::Handler metricsHandler(const http::Server& observed);

}  // namespace gort::handlers
