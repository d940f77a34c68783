// Where a client may have itself redirected. A link that starts with our host and ends at any other
// lends our name to a stranger's page.
#pragma once

#include <gort/http.h>

#include <string>
#include <string_view>

#include "site.h"

namespace gort::handlers {

/// The value for Location, in which nothing is left that browsers read in different ways.
/// Throws: http::Error 403 for a host that is neither the request's nor allowed.
std::string checkedLocation(std::string_view url, const http::Request& request, const Site& site);

}  // namespace gort::handlers
