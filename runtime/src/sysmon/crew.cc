#include "sysmon/crew.h"

#include <gort/internal/syscall.h>
#include <poll.h>

#include <mutex>
#include <utility>

#include "life/thread.h"
#include "sched/kernel_hints.h"

namespace gort::detail {
namespace {

// Deputies make each look a little dearer, so they leave this long after the last hog.
constexpr Nanos kDuty = 20 * kMilli;

}  // namespace

int SysmonCrew::start() noexcept {
  for (Member& member : members_) {
    member.crew = this;
    const int error = startThread(member.thread, threadMain, &member);
    if (error != 0) return sched_.sysmonThreads == 0 ? error : 0;
    ++sched_.sysmonThreads;
  }
  return 0;
}

void SysmonCrew::stop() noexcept {
  {
    const std::lock_guard held(turn_);
    quit_ = true;
    sched_.alarm.ringNow();  // no look will follow that could silence it
  }
  for (Member& member : std::span(members_).first(sched_.sysmonThreads)) {
    member.call.post();
    ::pthread_join(member.thread, nullptr);
  }
}

void* SysmonCrew::threadMain(void* member) noexcept {
  Member& self = *static_cast<Member*>(member);
  setUpThread("gort-sysmon");
  if (self.crew->sched_.hintsKernel) askForShortKernelSlice();
  self.crew->serve(self);
  return nullptr;
}

void SysmonCrew::look(bool pollerReady) noexcept {
  watching_ = sysmon_->look(pollerReady);
  if (!watching_) return;
  watchedAt_ = nanotime();
  for (Member& member : members_) {
    if (std::exchange(member.offDuty, false)) member.call.post();
  }
}

void SysmonCrew::serve(Member& self) noexcept {
  const bool deputy = &self != members_.data();
  std::unique_lock held(turn_);
  if (!deputy && !quit_) look(false);
  while (!quit_) {
    if (deputy && !watching_ && nanotime() - watchedAt_ > kDuty) {
      self.offDuty = true;
      held.unlock();
      self.call.wait();
      held.lock();
      continue;
    }
    const int poller = watching_ ? sched_.poller.load()->readinessFd() : -1;
    std::array<pollfd, 2> files{{{sched_.alarm.fd(), POLLIN, 0}, {poller, POLLIN, 0}}};
    held.unlock();
    rawSyscall(SYS_ppoll, files.data(), files.size(), nullptr, nullptr, 0);
    held.lock();
    if (!quit_ && (files[0].revents != 0 || watching_)) look(files[1].revents != 0);
  }
}

}  // namespace gort::detail
