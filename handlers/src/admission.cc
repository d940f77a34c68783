#include "admission.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace gort::handlers {

Admission::Admission(std::size_t most, std::string_view what, std::string_view flag)
    : places_(std::make_shared<Semaphore>(static_cast<std::int64_t>(
          std::min<std::size_t>(most, std::numeric_limits<std::int32_t>::max())))),
      refusal_("too many requests for " + std::string(what) + ": " + std::string(flag) + " is " +
               std::to_string(most)) {}

Admission::Place Admission::enter() const {
  if (!places_->tryAcquire()) throw http::Error(503, refusal_);
  return Place(places_.get());
}

http::Handler Admission::guard(http::Handler handler) const {
  return [*this, handler = std::move(handler)](const http::Request& request,
                                               http::Response& response) {
    const Place place = enter();
    handler(request, response);
  };
}

}  // namespace gort::handlers
