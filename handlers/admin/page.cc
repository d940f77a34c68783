#include "page.h"

#include "../src/content_type.h"
#include "../src/embedded.h"

namespace gort::handlers {

void servePage(const http::Request& request, http::Response& response) {
  // Nothing inline, nothing from elsewhere, no text that turns into markup, and no framing.
  constexpr std::string_view kPolicy =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
      "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'";
  const std::string_view name = request.path() == "/" ? "index.html" : request.path().substr(1);
  for (const Embedded& file : pageFiles()) {
    if (file.name != name) continue;
    response.header("Content-Type", contentTypeOf(name))
        .header("Content-Security-Policy", kPolicy)
        .send(file.bytes);
    return;
  }
  throw http::Error(404,
                    "no such route; the admin address has /, /metrics, /healthz, /readyz, "
                    "/debug/sched, /debug/goroutines and /debug/trace");
}

}  // namespace gort::handlers
