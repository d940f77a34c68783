#include "grpc.h"

#include "services.h"

namespace gort::handlers::grpc {
namespace {

struct Route {
  const char* service;
  const char* method;
  void (*answer)(Call&, const Context&);
};

constexpr Route kRoutes[] = {
    {"gort.echo.v1.Echo", "Unary", unary},
    {"gort.echo.v1.Echo", "ServerStream", serverStream},
    {"gort.echo.v1.Echo", "ClientStream", clientStream},
    {"gort.echo.v1.Echo", "BidiStream", bidiStream},
    {"grpc.health.v1.Health", "Check", checkHealth},
    {"grpc.health.v1.Health", "Watch", watchHealth},
    {"grpc.reflection.v1.ServerReflection", "ServerReflectionInfo", reflect},
    {"grpc.reflection.v1alpha.ServerReflection", "ServerReflectionInfo", reflect},
};

}  // namespace

void addRoutes(http::Server& server, const std::shared_ptr<const Site>& site,
               const Admission& computing) {
  const std::shared_ptr<Context> context(new Context{server, site, computing});
  for (const Route& route : kRoutes) {
    const Schema::Method method = context->schema.method(route.service, route.method);
    const auto handler = [context, method, &route](const http::Request& request,
                                                   http::Response& response) {
      serve(
          method, [&](Call& call) { route.answer(call, *context); }, request, response);
    };
    server.route("POST " + method.path, handler,
                 {.stream = true, .maxBody = SIZE_MAX, .mayPause = true});
  }
}

}  // namespace gort::handlers::grpc
