#include <gort/internal/observed.h>

#include "server_state.h"

namespace gort::http::detail {

const ServerOptions& Observed::options() const noexcept { return state_.options; }

bool Observed::takesCompanion() const noexcept { return !state_.started && !state_.companion; }

void Observed::setCompanion(std::unique_ptr<Companion> companion) const {
  auto log = companion->accessLog();
  if (log && state_.onAccess) {
    log = [own = state_.onAccess, log](const Access& access) { own(access), log(access); };
  }
  if (log) state_.onAccess = std::move(log);
  state_.companion = std::move(companion);
}

std::vector<Observed::Port> Observed::ports() const {
  std::vector<Port> all;
  all.reserve(state_.endpoints.size());
  for (const auto& [listener, options] : state_.endpoints)
    all.push_back({listener.address(), options});
  return all;
}

std::vector<SlowRequest> Observed::slowRequests() const { return state_.recorder.read(); }

std::uint64_t Observed::slowRequestsSoFar() const noexcept { return state_.recorder.soFar(); }

void Observed::sampleWork(bool on) const noexcept { state_.workSamples.setOn(on); }

std::vector<WorkSample> Observed::takeWorkSamples() const { return state_.workSamples.take(); }

}  // namespace gort::http::detail
