// The echo. Unless its query asks for a shape, it allocates nothing and never waits.
#include <gort/internal/http_text.h>

#include "chance.h"
#include "content_type.h"
#include "cors.h"
#include "handlers.h"
#include "location.h"
#include "params.h"
#include "pieces.h"
#include "reply.h"
#include "shape.h"

namespace gort::handlers {
namespace {

using http::detail::equalsIgnoreCase;

struct Content {
  std::string_view type;  ///< Empty only if the bytes are too.
  std::string_view bytes;
  bool isBody = true;
};

Content bodyOf(const http::Request& request) {
  const std::string_view type = request.header("Content-Type").value_or("");
  const std::string_view bytes = request.body();
  return {type.empty() && !bytes.empty() ? kBinaryType : type, bytes};
}

void repeatEncoding(const http::Request& request, http::Response& response) {
  for (const auto& [name, value] : request.headers()) {
    if (equalsIgnoreCase(name, "Content-Encoding")) response.header("Content-Encoding", value);
  }
}

void sendShaped(const Site& site, const Content& content, Shape shape, const http::Request& request,
                http::Response& response) {
  bool encoded = false;
  for (auto& [name, value] : shape.headers) {
    encoded = encoded || equalsIgnoreCase(name, "Content-Encoding");
    if (shape.status / 100 == 3 && equalsIgnoreCase(name, "Location")) {
      value = checkedLocation(value, request, site);
    }
  }
  const bool typed = addRequestedHeaders(sandbox(response), shape.headers);
  const std::string_view type = shape.size ? kBinaryType : content.type;
  if (!typed && !type.empty()) response.header("Content-Type", type);
  if (!encoded && !shape.size && content.isBody) repeatEncoding(request, response);
  if (shape.delay.count() > 0 && !response.sleep(shape.delay)) return abandon(response);
  response.status(shape.status);
  if (shape.close) response.closeConnection();
  if (shape.size) {
    sendRandomBytes(response, *shape.size, randomNumber());
  } else {
    response.send(content.bytes);
  }
}

void echo(const Site& site, const Content& content, Foreign foreign, const http::Request& request,
          http::Response& response) {
  if (!request.query().empty() && asksForShape(request.query())) {
    return sendShaped(site, content, drawShape(request.query(), foreign), request, response);
  }
  if (content.type.empty()) return;
  if (content.isBody) repeatEncoding(request, response);
  sandbox(response.header("Content-Type", content.type)).send(content.bytes);
}

/// As allowOtherOrigins(), if a page has sent it.
bool isPreflight(const http::Request& request, http::Response& response) {
  return request.header("Origin") &&
         allowOtherOrigins(request, response, headersOfShape(request.query()));
}

void echoEachPiece(const http::Request& request, http::Response& response) {
  const std::string_view type = request.header("Content-Type").value_or("");
  sandbox(response).header("Content-Type", type.empty() ? kBinaryType : type);
  repeatEncoding(request, response);
  // A client may wait for the head before it sends anything.
  if (!response.write({})) return;
  forEachPiece(request, [&](std::string_view piece) { return response.write(piece); });
  for (const auto& [name, value] : request.trailers()) {
    try {
      response.trailer(name, value);
    } catch (const std::invalid_argument&) {  // one of the server's own, such as Date
    }
  }
}

}  // namespace

void echoBody(const Site& site, const http::Request& request, http::Response& response) {
  if (isPreflight(request, response)) return;
  if (!request.query().empty() && switchParam(request, "duplex", false)) {
    return echoEachPiece(request, response);
  }
  echo(site, bodyOf(request), Foreign::kRefuse, request, response);
}

void echoBodyOrHead(const Site& site, const http::Request& request, http::Response& response) {
  if (isPreflight(request, response)) return;
  if (!site.name.empty()) response.header("X-Served-By", site.name + " on " + site.hostname);
  // HEAD announces the length of the reply to GET, whose name is a letter shorter.
  const std::size_t skipped = request.method() == "HEAD" ? 1 : 0;
  const Content head{"text/plain; charset=utf-8", request.head().substr(skipped), false};
  echo(site, request.body().empty() ? head : bodyOf(request), Foreign::kIgnore, request, response);
}

}  // namespace gort::handlers
