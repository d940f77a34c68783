// The echo. Unless its query asks for a shape, it allocates nothing and never waits.
#include "chance.h"
#include "handlers.h"
#include "params.h"
#include "reply.h"
#include "shape.h"

namespace gort::handlers {
namespace {

constexpr std::string_view kUntyped = "application/octet-stream";

struct Content {
  std::string_view type;  ///< Empty only if the bytes are too.
  std::string_view bytes;
};

Content bodyOf(const http::Request& request) {
  const std::string_view type = request.header("Content-Type").value_or("");
  return {type.empty() && !request.body().empty() ? kUntyped : type, request.body()};
}

void sendShaped(const Content& content, const Shape& shape, http::Response& response) {
  const bool typed = addRequestedHeaders(sandbox(response), shape.headers);
  const std::string_view type = shape.size ? kUntyped : content.type;
  if (!typed && !type.empty()) response.header("Content-Type", type);
  if (shape.delay.count() > 0 && !response.sleep(shape.delay)) return abandon(response);
  response.status(shape.status);
  if (shape.close) response.closeConnection();
  if (shape.size) {
    sendRandomBytes(response, *shape.size, randomNumber());
  } else {
    response.send(content.bytes);
  }
}

void echo(const Content& content, Foreign foreign, const http::Request& request,
          http::Response& response) {
  if (asksForShape(request.query())) {
    sendShaped(content, drawShape(request.query(), foreign), response);
  } else if (!content.type.empty()) {
    sandbox(response.header("Content-Type", content.type)).send(content.bytes);
  }
}

}  // namespace

void echoBody(const http::Request& request, http::Response& response) {
  if (!request.query().empty() && request.query().find("duplex") != std::string_view::npos &&
      switchParam(request, "duplex", false)) {
    return echoEachPiece(request, response);
  }
  echo(bodyOf(request), Foreign::kRefuse, request, response);
}

void echoBodyOrHead(const http::Request& request, http::Response& response) {
  // HEAD announces the length of the reply to GET, whose name is a letter shorter.
  const std::size_t skipped = request.method() == "HEAD" ? 1 : 0;
  const Content head{"text/plain; charset=utf-8", request.head().substr(skipped)};
  echo(request.body().empty() ? head : bodyOf(request), Foreign::kIgnore, request, response);
}

}  // namespace gort::handlers
