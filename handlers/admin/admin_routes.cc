#include <gort/handlers/routes.h>
#include <gort/trace.h>

#include "../src/params.h"
#include "guard.h"
#include "json_views.h"
#include "live/routes.h"
#include "page.h"
#include "probes.h"

namespace gort::handlers {
namespace {

constexpr std::chrono::seconds kLongestTrace{60};

void sendSched(const http::Request&, http::Response& response) {
  response.header("Content-Type", "application/json").send(toJsonLine(snapshot()));
}

void sendGoroutines(const http::Request&, http::Response& response) {
  response.header("Content-Type", "text/plain; charset=utf-8").send(dumpGoroutines());
}

std::chrono::nanoseconds traceLength(const http::Request& request) {
  const std::string text = request.param("seconds").value_or("1");
  return Argument{"seconds", text}.duration(kLongestTrace);
}

void sendTrace(const http::Request& request, http::Response& response) {
  const auto length = traceLength(request);
  response.header("Content-Type", "application/json")
      .header("Content-Disposition", "attachment; filename=\"gort-trace.json\"");
  writeTrace(length, [&](std::string_view part) { return response.write(part); });
}

}  // namespace

void addAdminRoutes(http::Server& admin, const http::Server& observed) {
  addAdminRoutes(admin, observed, {});
}

void addAdminRoutes(http::Server& admin, const http::Server& observed,
                    const AdminSettings& settings) {
  const Guard guard(settings);
  const auto forMonitors = [&](http::Handler handler) {
    return guard.around(std::move(handler), Audience::kMonitors);
  };
  addProbes(admin, observed, settings.droppedLines, forMonitors);
  admin.route("GET /debug/sched", forMonitors(sendSched));
  admin.route("GET /debug/goroutines", guard.around(sendGoroutines));
  admin.route("GET /debug/trace", guard.around(sendTrace));
  admin.route("GET /", guard.around(servePage));
  live::addRoutes(admin, observed, settings, guard);
}

}  // namespace gort::handlers
