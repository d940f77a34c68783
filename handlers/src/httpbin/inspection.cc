// The routes that tell a client what it sent.
#include "../encoding.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

void sendField(const Call& call, const JsonField& field) {
  call.sendJson(toJson({field}, JsonLayout::kIndented));
}

}  // namespace

void get(const Call& call) { call.sendJson(describe(call)); }

void anything(const Call& call) { sendDescription(call, describe(call), Content(call.request)); }

void headers(const Call& call) {
  const JsonLists sent = headersOf(call.request);
  sendField(call, {"headers", &sent});
}

void ip(const Call& call) { sendField(call, {"origin", originOf(call.request)}); }

void userAgent(const Call& call) {
  sendField(call, {"user-agent", textOrDataUrl(call.request.header("User-Agent").value_or(""))});
}

}  // namespace gort::handlers::httpbin
