// Which replica a request has reached, and over what connection.
#pragma once

#include <gort/http.h>

#include <optional>
#include <string>

#include "../json.h"
#include "../site.h"

namespace gort::handlers::httpbin {

/// The objects are views of it.
class Whereabouts {
 public:
  /// Waits.
  Whereabouts(const http::Request& request, const Site& site);
  Whereabouts(const Whereabouts&) = delete;
  Whereabouts& operator=(const Whereabouts&) = delete;

  const JsonObject& server() const noexcept { return server_; }
  const JsonObject& connection() const noexcept { return connection_; }

 private:
  const std::string local_, peer_, socketPeer_;
  const std::optional<tls::Details> details_;
  JsonObject server_, connection_, tls_, certificate_;
};

}  // namespace gort::handlers::httpbin
