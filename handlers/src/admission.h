// Refuses work beyond a bound at once, instead of letting threads and waits grow without end.
#pragma once

#include <gort/http.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace gort::handlers {

/// A bound on the requests in flight, shared by all the handlers that it guards.
class Admission {
 public:
  /// `what` and `flag` are for the refusal's text.
  Admission(std::size_t most, std::string_view what, std::string_view flag);

  struct Leave {
    void operator()(Semaphore* places) const noexcept { places->release(); }
  };
  using Place = std::unique_ptr<Semaphore, Leave>;
  /// Throws: http::Error 503 beyond the bound.
  Place enter() const;

  /// Beyond the bound, the result replies 503 without calling `handler`.
  http::Handler guard(http::Handler handler) const;

 private:
  std::shared_ptr<Semaphore> places_;
  std::string refusal_;
};

}  // namespace gort::handlers
