#include "sysmon/threads.h"

#include <utility>

namespace gort::detail {
namespace {

// Backups make each check a little dearer, so they rest this long after the last hog.
constexpr Nanos kDuty = 20 * kMilli;

}  // namespace

int SysmonThreads::start() noexcept {
  const auto body = [](void* member) noexcept {
    static_cast<Member*>(member)->all->serve(*static_cast<Member*>(member));
  };
  for (Member& member : members_) {
    member.all = this;
    if (const int error = member.thread.start("gort-sysmon", body, &member)) {
      return count_ == 0 ? error : 0;
    }
    ++count_;
  }
  return 0;
}

void SysmonThreads::stop() noexcept {
  {
    const Locked held(lock_);
    quit_ = true;
    sched_.alarm.ringNow();  // no check will follow that could silence it
  }
  for (Member& member : std::span(members_).first(count_)) {
    member.call.post();
    member.thread.join();
  }
}

void SysmonThreads::check(bool pollerReady) noexcept {
  watching_ = sysmon_->check(pollerReady);
  if (!watching_) return;
  watchedAt_ = nanotime();
  if (!std::exchange(backupsRest_, false)) return;
  for (Member& backup : std::span(members_).subspan(1)) backup.call.post();
}

void SysmonThreads::serve(Member& self) noexcept {
  if (sched_.settings.hintsKernel) Thread::askForShortSlice();
  const bool isBackup = &self != members_.data();
  lock_.lock();
  if (!isBackup && !quit_) check(false);
  while (!quit_) {
    const bool rests = isBackup && !watching_ && nanotime() - watchedAt_ > kDuty;
    backupsRest_ |= rests;
    const int poller = watching_ ? sched_.netpoll.readinessFd() : -1;
    lock_.unlock();
    if (rests) self.call.wait();
    const TimerFd::Ready ready = rests ? TimerFd::Ready{} : sched_.alarm.wait(poller);
    lock_.lock();
    if (!quit_ && !rests && (ready.timer || watching_)) check(ready.other);
  }
  lock_.unlock();
}

}  // namespace gort::detail
