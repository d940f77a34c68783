#include "load.h"

#include <pthread.h>

#include <utility>

namespace gort::handlers::live {
namespace {

constexpr std::chrono::milliseconds kAdjustEvery{20};
// Of each group. It paces a ramp, and the retries of connections that fail.
constexpr int kOpensPerAdjustment = 50;

}  // namespace

Load::Load(const Target& target)
    : target_(target),
      ticker_(kAdjustEvery),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Load::set(const Crowd& crowd, std::string_view hogKind) {
  const std::lock_guard held(lock_);
  wanted_ = crowd;
  hogKind_ = hogKind;
}

Crowd Load::reached() const {
  const std::lock_guard held(lock_);
  return reached_;
}

void Load::run(const std::stop_token& stop) {
  ::pthread_setname_np(::pthread_self(), "gort-load");
  for (std::uint64_t adjustedAt = 0; !stop.stop_requested();) {
    for (void* ready : ticker_.wait()) {
      auto& member = static_cast<Member&>(*static_cast<Client*>(ready));
      if (member.pump() > 0 && member.repeats) member.ask();
    }
    if (std::exchange(adjustedAt, ticker_.ticks()) != ticker_.ticks()) adjust();
  }
}

void Load::adjust() {
  std::unique_lock held(lock_);
  const Crowd wanted = wanted_;
  const std::string hogTarget =
      "/cpu?kind=" + hogKind_ +
      "&ms=" + std::to_string(std::chrono::milliseconds(kLongestExperiment).count());
  held.unlock();
  const Crowd reached{adjust(hogs_, wanted.hogs, getRequest(hogTarget), true),
                      adjust(blockers_, wanted.blockers, getRequest("/block?ms=50"), true),
                      adjust(parked_, wanted.parked, getRequest("/echo"), false)};
  held.lock();
  reached_ = reached;
}

int Load::adjust(Group& group, int count, const std::string& request, bool repeats) {
  if (group.request != request) {
    group.members.clear();
    group.request = request;
  }
  group.members.resize(count);
  int opens = 0;
  int inPlace = 0;
  for (Member& member : group.members) {
    if (!member.isOpen() && opens++ < kOpensPerAdjustment) {
      member.repeats = repeats;
      member.open(target_, ticker_, group.request);
      member.ask();
    }
    inPlace += repeats ? member.isOpen() : member.isServed();
  }
  return inPlace;
}

}  // namespace gort::handlers::live
