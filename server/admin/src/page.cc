#include "page.h"

#include <gort/internal/embedded.h>

namespace gort::admin {

std::span<const http::detail::Embedded> pageFiles() noexcept;

namespace {

std::string_view contentTypeOf(std::string_view name) noexcept {
  return name.ends_with(".js")    ? "text/javascript; charset=utf-8"
         : name.ends_with(".css") ? "text/css; charset=utf-8"
         : name.ends_with(".svg") ? "image/svg+xml"
                                  : "text/html; charset=utf-8";
}

}  // namespace

void servePage(const http::Request& request, http::Response& response) {
  // Nothing inline, nothing from elsewhere, no text that turns into markup, and no framing.
  constexpr std::string_view kPolicy =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
      "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'";
  const std::string_view name = request.path() == "/" ? "index.html" : request.path().substr(1);
  for (const auto& file : pageFiles()) {
    if (file.name != name) continue;
    response.header("Content-Type", contentTypeOf(name))
        .header("Content-Security-Policy", kPolicy)
        .send(file.bytes);
    return;
  }
  throw http::Error(404,
                    "no such route; the admin address has /, /metrics, /healthz, /readyz, "
                    "/debug/requests, /debug/sched, /debug/goroutines and /debug/trace");
}

}  // namespace gort::admin
