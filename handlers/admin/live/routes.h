#pragma once

#include <gort/handlers/routes.h>

#include "../guard.h"

namespace gort::handlers::live {

/// Adds what the dashboard's page calls: its feed, and the changes of an experiment.
void addRoutes(http::Server& admin, const http::Server& observed, const AdminSettings& settings,
               const Guard& guard);

}  // namespace gort::handlers::live
