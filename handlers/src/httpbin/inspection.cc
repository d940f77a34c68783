// The routes that tell a client what it sent, and who got it.
#include <gort/internal/http_text.h>

#include "../encoding.h"
#include "../pieces.h"
#include "../reply.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {

void get(const Call& call) { call.send(kJsonType, describe(call)); }

void anything(const Call& call) { sendDescription(call, Content(call.request)); }

void upload(const Call& call) {
  std::uint64_t received = 0;
  forEachPiece(call.request,
               [&](std::string_view piece) { return received += piece.size(), true; });
  call.send(kJsonType, describe(call, {{"bytes_received", received}}));
}

void trailers(const Call& call) {
  // RFC 9110, section 6.5.1: these are needed before the body.
  constexpr std::string_view kOnlyHeaders[] = {
      "Authorization", "Cache-Control", "Connection",   "Content-Encoding", "Content-Range",
      "Content-Type",  "Host",          "Max-Forwards", "Set-Cookie",       "TE",
      "Trailer"};
  for (const http::Param& field : call.query.fields()) {
    checkRequested(field);
    for (const std::string_view name : kOnlyHeaders) {
      if (http::detail::equalsIgnoreCase(field.name, name)) {
        Argument{"a trailer's name", field.name}.reject("one that may follow the body");
      }
    }
  }
  const Content content(call.request);
  for (const auto& [name, value] : call.query.fields()) {
    call.response.header("Trailer", name).trailer(name, value);
  }
  sendDescription(call, content);
}

void dumpRequest(const Call& call) {
  const std::string_view head = call.request.head(), body = call.request.body();
  call.response.header("Content-Type", kTextType).contentLength(head.size() + body.size());
  if (call.response.write(head)) call.response.write(body);
}

void headers(const Call& call) {
  const JsonLists sent = headersOf(call.request);
  call.sendJson({{"headers", &sent}});
}

void ip(const Call& call) {
  call.sendJson({{"origin", originOf(call.request)}, {"peer", call.request.peer().host()}});
}

void userAgent(const Call& call) {
  call.sendJson({{"user-agent", textOrDataUrl(call.request.header("User-Agent").value_or(""))}});
}

void hostname(const Call& call) {
  call.sendJson({{"hostname", call.site.hostname}, {"name", call.site.name}});
}

void version(const Call& call) {
  call.sendJson({{"service", "gort-echo"}, {"version", GORT_VERSION}});
}

// Always empty: a variable may be a secret.
void environment(const Call& call) {
  const JsonObject none;
  call.sendJson({{"env", &none}});
}

}  // namespace gort::handlers::httpbin
