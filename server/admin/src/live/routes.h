#pragma once

#include <gort/admin.h>
#include <gort/internal/observed.h>

#include "../guard.h"

namespace gort::admin::live {

/// Adds what the dashboard's page calls: its feed, and the changes of an experiment.
void addRoutes(http::Server& admin, const http::detail::Observed& observed, const Options& options,
               const Guard& guard);

}  // namespace gort::admin::live
