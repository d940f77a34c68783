// The routes that both addresses have.
#pragma once

#include <gort/handlers/routes.h>

#include <functional>

namespace gort::handlers {

/// Adds /healthz, /readyz and /metrics, which report on `observed`, each as `wrap` returns it.
void addProbes(http::Server& server, const http::Server& observed, const DroppedLines& dropped = {},
               const std::function<http::Handler(http::Handler)>& wrap = std::identity());

http::Handler metricsHandler(const http::Server& observed, const DroppedLines& dropped);

}  // namespace gort::handlers
