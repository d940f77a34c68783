// grpc.health.v1.Health. Every service is as ready as the server.
#include <algorithm>

#include "services.h"

namespace gort::handlers::grpc {
namespace {

enum Health : std::uint32_t { kServing = 1, kNotServing = 2, kServiceUnknown = 3 };

Health healthOf(const std::string& service, const Context& context) {
  if (!service.empty() && std::ranges::count(context.schema.services(), service) == 0) {
    return kServiceUnknown;
  }
  return context.server.draining() ? kNotServing : kServing;
}

void sendHealth(Call& call, Health health) {
  call.reply().set("status", health);
  call.send();
}

}  // namespace

void checkHealth(Call& call, const Context& context) {
  const std::string service = call.receiveOnly().text("service");
  const Health health = healthOf(service, context);
  if (health == kServiceUnknown) throw Status{Code::kNotFound, "there is no service " + service};
  sendHealth(call, health);
}

void watchHealth(Call& call, const Context& context) {
  const Health first = healthOf(call.receiveOnly().text("service"), context);
  sendHealth(call, first);
  if (first == kServing) {
    call.sleep(context.server.readyToken());
    sendHealth(call, kNotServing);
  }
  call.sleep(context.site->drain);
  throw Status{Code::kUnavailable, "the server is stopping"};
}

}  // namespace gort::handlers::grpc
