// What gort::admin sees of a Server, beyond the public header.
#pragma once

#include <gort/http.h>
#include <gort/internal/slow_request.h>

#include <vector>

namespace gort::http::detail {

/// A server owns one at most.
class Companion {
 public:
  virtual ~Companion() = default;
  /// To be called beside ServerOptions::onAccess, unless it is empty.
  virtual std::function<void(const Access&)> accessLog() = 0;
  /// From Server::serve(), which keeps the result until it returns.
  virtual std::shared_ptr<void> serve() = 0;
};

/// A reference. Once the server serves, any thread may use it.
class Observed {
 public:
  explicit Observed(const Server& server) noexcept : server_(server), state_(*server.state_) {}

  const Server& operator*() const noexcept { return server_; }
  const Server* operator->() const noexcept { return &server_; }
  const ServerOptions& options() const noexcept;

  bool takesCompanion() const noexcept;
  void setCompanion(std::unique_ptr<Companion> companion) const;

  struct Port {
    net::Address address;
    ListenOptions options;
  };
  std::vector<Port> ports() const;

  /// In no order.
  std::vector<SlowRequest> slowRequests() const;
  /// Counts them, those that have been dropped too.
  std::uint64_t slowRequestsSoFar() const noexcept;

  void sampleWork(bool on) const noexcept;
  /// Those since the last call.
  std::vector<WorkSample> takeWorkSamples() const;

 private:
  const Server& server_;
  ServerState& state_;
};

}  // namespace gort::http::detail
