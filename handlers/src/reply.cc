#include "reply.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>

#include "params.h"

namespace gort::handlers {
namespace {

using http::detail::equalsIgnoreCase;
using http::detail::trimmed;

bool asksToClose(const http::Param& header) noexcept {
  return equalsIgnoreCase(header.name, "Connection") && equalsIgnoreCase(header.value, "close");
}

}  // namespace

void checkRequested(const http::Param& header) {
  const Argument name{"a header's name", header.name};
  if (!http::detail::isToken(header.name)) name.reject("letters, digits and !#$%&'*+-.^_`|~");
  for (const std::string_view own : {"Connection", "Content-Length", "Date", "Transfer-Encoding"}) {
    if (equalsIgnoreCase(header.name, own) && !asksToClose(header)) {
      name.reject("one that the server does not set itself");
    }
  }
  if (!http::detail::isFieldValue(header.value)) {
    Argument{"a header's value", header.value}.reject("free of control characters");
  }
}

bool addRequestedHeaders(http::Response& response, std::span<const http::Param> headers) {
  std::for_each(headers.begin(), headers.end(), checkRequested);
  bool typed = false;
  for (const http::Param& header : headers) {
    if (asksToClose(header)) {
      response.closeConnection();
    } else {
      response.header(header.name, trimmed(header.value));
    }
    typed = typed || equalsIgnoreCase(header.name, "Content-Type");
  }
  return typed;
}

}  // namespace gort::handlers
