#include "load.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

namespace gort::admin::live {
namespace {

constexpr std::chrono::milliseconds kAdjustEvery{20};
// Of each group. It paces a ramp, and the retries of connections that fail.
constexpr int kOpensPerAdjustment = 50;
constexpr std::uint64_t kTicksPerRound = 16;

}  // namespace

Load::Load(const Target& target, const Options& options)
    : target_(target),
      options_(options),
      ticker_(kAdjustEvery),
      sized_(options.load.sized.size()),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Load::set(const Crowd& crowd, std::size_t hogKind) {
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
      member.pump();
      if (member.repeats && std::exchange(member.answered, false)) member.ask();
    }
    if (std::exchange(adjustedAt, ticker_.ticks()) != ticker_.ticks()) adjust();
  }
}

void Load::adjust() {
  std::unique_lock held(lock_);
  const Crowd wanted = wanted_;
  const std::string hog = wanted.hogs > 0 ? options_.load.hogs[hogKind_].target : "";
  held.unlock();
  const Crowd reached{adjust(hogs_, wanted.hogs, hog, true),
                      adjust(blockers_, wanted.blockers, options_.load.blocker, true),
                      adjust(parked_, wanted.parked, options_.probe, false),
                      adjustSized(wanted.sized)};
  held.lock();
  reached_ = reached;
}

int Load::adjust(Group& group, int count, const std::string& target, bool repeats) {
  const std::string request = getRequest(target);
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
      member.answered = false;
      member.open(target_, ticker_, group.request);
      member.ask();
    }
    inPlace += repeats ? member.isOpen() : member.isServed();
  }
  return inPlace;
}

// In turn, so that they seldom meet.
int Load::adjustSized(int sets) {
  int inPlace = sets;
  for (std::size_t i = 0; i < sized_.size(); ++i) {
    inPlace = std::min(inPlace, adjust(sized_[i], sets, options_.load.sized[i], false));
    std::uint64_t turn = i * kTicksPerRound / sized_.size();
    for (Member& member : sized_[i].members) {
      const bool due = ticker_.ticks() % kTicksPerRound == turn++ % kTicksPerRound;
      if (due && std::exchange(member.answered, false)) member.ask();
    }
  }
  return inPlace;
}

}  // namespace gort::admin::live
