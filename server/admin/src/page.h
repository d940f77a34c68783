#pragma once

#include <gort/http.h>

namespace gort::admin {

/// Serves the dashboard at / and its other files by name.
void servePage(const http::Request& request, http::Response& response);

}  // namespace gort::admin
