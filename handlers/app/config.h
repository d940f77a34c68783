#pragma once

#include <gort/handlers/routes.h>
#include <gort/http.h>
#include <gort/run.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "log.h"

namespace gort::app {

inline constexpr const char* kDefaultAdmin = "127.0.0.1:6060";

/// One value of --listen.
struct Port {
  std::string address;
  bool tls = false;
  bool proxyProtocol = false;

  bool operator==(const Port&) const = default;
};

/// Everything that the flags and the environment say.
struct Config {
  std::vector<Port> listen = {{"127.0.0.1:8080"}};
  /// An address or `off`. If unset: kDefaultAdmin, or a free port when that is taken.
  std::optional<std::string> admin;
  /// Names under which the admin address may be reached, besides localhost.
  std::vector<std::string> adminHosts;
  /// With no certificate, plain HTTP. With no key, it is in the certificate's file.
  std::string tlsCert;
  std::string tlsKey;
  std::string tlsClientCa;
  Options runtime;
  http::ServerOptions server;
  /// If unset, it follows from the descriptor limit.
  std::optional<std::size_t> maxConnections;
  std::chrono::nanoseconds drainDelay{};
  std::chrono::nanoseconds drainTimeout = std::chrono::seconds(25);
  /// How often to log the scheduler's state; 0 for never.
  std::chrono::nanoseconds schedTrace{};
  handlers::Settings handlers;
  /// A file, `-` for the standard output, or empty for none.
  std::string accessLog;
  LogLevel logLevel = LogLevel::kInfo;
  LogFormat logFormat = LogFormat::kText;
  /// Those that start with GORT_ but stand for no flag.
  std::vector<std::string> unknownVariables;
};

}  // namespace gort::app
