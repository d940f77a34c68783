// The methods of the .proto files. grpc.cc gives them their paths.
#pragma once

#include "../admission.h"
#include "../site.h"
#include "call.h"

namespace gort::handlers::grpc {

/// It lives as long as the server's routes.
struct Context {
  const http::Server& server;
  std::shared_ptr<const Site> site;
  Admission computing;
  Schema schema;
};

// echo.cc
void unary(Call& call, const Context& context);
void serverStream(Call& call, const Context& context);
void clientStream(Call& call, const Context& context);
void bidiStream(Call& call, const Context& context);

// health.cc
void checkHealth(Call& call, const Context& context);
void watchHealth(Call& call, const Context& context);

// reflection.cc
void reflect(Call& call, const Context& context);

}  // namespace gort::handlers::grpc
