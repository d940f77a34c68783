#include "handlers.h"

namespace gort::handlers {
namespace {

// The client chose these bytes, so a browser must not run them in our origin.
void reflect(http::Response& response, std::string_view type, std::string_view content) {
  response.header("Content-Type", type)
      .header("X-Content-Type-Options", "nosniff")
      .header("Content-Security-Policy", "sandbox")
      .send(content);
}

}  // namespace

void echoBody(const http::Request& request, http::Response& response) {
  const std::string_view type = request.header("Content-Type").value_or("");
  if (type.empty() && request.body().empty()) return;
  reflect(response, type.empty() ? "application/octet-stream" : type, request.body());
}

void echoBodyOrHead(const http::Request& request, http::Response& response) {
  if (request.body().empty()) {
    reflect(response, "text/plain; charset=utf-8", request.head());
  } else {
    echoBody(request, response);
  }
}

}  // namespace gort::handlers
