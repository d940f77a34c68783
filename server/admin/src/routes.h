#pragma once

#include <gort/admin.h>
#include <gort/internal/observed.h>

namespace gort::admin {

/// Adds the routes of the admin address, none of which needs a P. `options` must outlive them.
void addRoutes(http::Server& admin, const http::detail::Observed& observed, const Options& options,
               bool loopbackOnly);

}  // namespace gort::admin
