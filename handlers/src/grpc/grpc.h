// gRPC, as routes of the HTTP server: an echo, health and reflection. docs/grpc.md describes them.
#pragma once

#include <gort/http.h>

#include <memory>

#include "../admission.h"
#include "../site.h"

namespace gort::handlers::grpc {

void addRoutes(http::Server& server, const std::shared_ptr<const Site>& site,
               const Admission& computing);

/// Whether a request that has no route of its own is a call, which an echo would only puzzle.
bool isCall(const http::Request& request) noexcept;
void refuseUnknown(const http::Request& request, http::Response& response);

}  // namespace gort::handlers::grpc
