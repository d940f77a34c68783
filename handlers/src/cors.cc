#include "cors.h"

#include <gort/internal/http_text.h>

#include <string>

namespace gort::handlers {

bool allowOtherOrigins(const http::Request& request, http::Response& response,
                       std::span<const http::Param> named) {
  response.header("Access-Control-Allow-Origin", "*");
  const auto method = request.header("Access-Control-Request-Method");
  if (request.method() != "OPTIONS" || !method) {
    std::string names;
    for (const http::Param& header : named) {
      if (http::detail::isToken(header.name)) names.append(header.name).append(", ");
    }
    if (request.header("Origin")) response.header("Access-Control-Expose-Headers", names + '*');
    return false;
  }
  std::string methods = "GET, POST, HEAD, PUT, DELETE, PATCH, OPTIONS";
  if (http::detail::isToken(*method) &&
      (", " + methods + ',').find(", " + std::string(*method) + ',') == std::string::npos) {
    methods.append(", ").append(*method);
  }
  response.header("Access-Control-Allow-Methods", methods).header("Access-Control-Max-Age", "3600");
  if (const auto wanted = request.header("Access-Control-Request-Headers")) {
    response.header("Access-Control-Allow-Headers", *wanted);
  }
  return true;
}

http::Handler forAnyOrigin(http::Handler handler) {
  return [handler = std::move(handler)](const http::Request& request, http::Response& response) {
    if (!request.header("Origin") || !allowOtherOrigins(request, response)) {
      handler(request, response);
    }
  };
}

}  // namespace gort::handlers
