// run(): a scheduler's life from its first thread to its last.
#include <gort/go.h>
#include <gort/internal/section.h>
#include <gort/run.h>

#include <exception>
#include <stdexcept>

#include "libc/next.h"
#include "os/cpu_limit.h"
#include "preempt/safe_point.h"
#include "preempt/signal.h"
#include "run/housekeeper.h"
#include "run/m_thread.h"
#include "run/stuck.h"
#include "sched/world.h"
#include "sysmon/threads.h"
#include "trace/dump.h"
#include "trace/stats.h"

extern "C" {
[[gnu::weak]] void __asan_init();
[[gnu::weak]] void __tsan_init();
}

namespace gort {
namespace {

using namespace detail;
using namespace std::chrono_literals;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void validate(const Options& options) {
  const auto within = [](auto value, auto low, auto high) { return low <= value && value <= high; };
  require(within(options.procs, 0, kMaxProcs), "gort: procs must be from 0 to 1024");
  require(within(options.stackSize, std::size_t{32} << 10, std::size_t{1} << 30),
          "gort: stackSize must be from 32 KiB to 1 GiB");
  require(options.maxThreads >= 1, "gort: maxThreads must be at least 1");
  require(within(options.timeSlice, 10us, 24h), "gort: timeSlice must be from 10 us to 24 h");
  require(within(options.firstSlice, 10us, 24h), "gort: firstSlice must be from 10 us to 24 h");
  require(options.idleGrace >= 0s, "gort: idleGrace must not be negative");
  require(options.exitGrace >= 0s, "gort: exitGrace must not be negative");
}

// It would report faults that are none, at some later switch of stacks.
void refuseUnknownSanitizer() {
  const bool asan = __asan_init != nullptr && !GORT_ASAN;
  const bool tsan = __tsan_init != nullptr && !GORT_TSAN;
  GORT_CHECK(!asan, "this program has ASan, but gort was built without -DGORT_SANITIZE=address");
  GORT_CHECK(!tsan, "this program has TSan, but gort was built without -DGORT_SANITIZE=thread");
}

void throwIfRefused(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category(), "gort: pthread_create");
}

void changeSettings(const auto& change) {
  {
    const Section section(MayMove::kNo);
    const Visit visit;
    if (Sched* sched = visit.sched()) {
      change(sched->settings);
      return sched->alarm.ringNow();
    }
  }
  throw std::logic_error("gort: there is no run() whose options could be changed");
}

/// One run. Its destructor undoes as much as start() got done.
class Run {
 public:
  explicit Run(const Options& options) : sched_(new Sched(options)), housekeeper_(*sched_) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  ~Run() {
    sysmon_.stop();
    housekeeper_.dismissMs();
    const Stats last = statsOf(*sched_);
    keepFinalStats(last);
    Visit::close();
    for (const auto& p : sched_->procs.all()) p->timers.clear();
    Visit::close();                                  // for those that were stopping a timer
    if (statsOf(*sched_).goroutines > 0) abandon();  // a visitor may have started one since
  }

  void start() {
    standInFrontOfLibc();
    prepareSafePoints();
    const int count = sched_->settings.options.procs;
    sched_->procs.followMachine = count == 0;
    if (count != 0) resize(*sched_, count);
    housekeeper_.followMachine(kNever);
    Visit::open(*sched_);
    const int refused = housekeeper_.startMs();
    if (sched_->threads.count() == 0) throwIfRefused(refused);
    throwIfRefused(sysmon_.start());
  }

  void serve(const std::function<void()>& main) {
    std::exception_ptr failure;
    go([&main, &failure, sched = sched_.get()] {
      try {
        main();
      } catch (...) {
        failure = std::current_exception();
      }
      endLocals();
      const Section section(MayMove::kYes);
      SchedLock lock(*sched);
      sched->world.drain();
      lock.post(sched->housekeeper.note);
    });
    housekeeper_.serve(sysmon_.count());
    if (failure) std::rethrow_exception(failure);
  }

 private:
  // Wait queues and threads may still point into it. The list tells leak checkers so.
  void abandon() noexcept {
    [[gnu::used]] static constinit Sched* abandoned = nullptr;
    sched_->alarm.close();
    sched_->olderAbandoned = abandoned;
    abandoned = sched_.release();
  }

  std::unique_ptr<Sched> sched_;
  Housekeeper housekeeper_;
  const SignalHandler onPreempt_ = handlePreemptSignal();
  const SignalHandler onOverflow_ = handleStackOverflow();
  const QuitSignal onQuit_;
  // The kernel gives a stray SIGURG to the main thread if it can, and so not to a goroutine.
  const UnblockedSignal urgent_{SIGURG};
  SysmonThreads sysmon_{*sched_};
};

}  // namespace

void run(const Options& options, const std::function<void()>& main) {
  validate(options);
  refuseUnknownSanitizer();
  static constinit std::atomic<bool> running{false};
  GORT_CHECK(!running.exchange(true), "gort::run was called while another is running");
  const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> reset(
      &running, [](std::atomic<bool>* flag) { flag->store(false); });
  Run thisRun(options);
  thisRun.start();
  thisRun.serve(main);
}

int setProcs(int count) {
  require(count >= 0 && count <= kMaxProcs, "gort: procs must be from 0 to 1024");
  return blocking([count] {
    const int target = count != 0 ? count : readCpuLimit().procs;
    const Visit visit;
    GORT_CHECK(visit.sched() != nullptr, "setProcs was called outside gort::run");
    visit.sched()->procs.followMachine = count == 0;
    return resize(*visit.sched(), target);
  });
}

void setPreempt(Preempt mode) {
  changeSettings([mode](Settings& settings) { settings.preempt = mode; });
}

void setHandoff(bool on) {
  changeSettings([on](Settings& settings) { settings.handoff = on; });
}

void stopTheWorld(const std::function<void()>& f) {
  blocking([&f] {
    const Visit visit;
    GORT_CHECK(visit.sched() != nullptr, "stopTheWorld was called outside gort::run");
    const StoppedWorld world(*visit.sched());
    world.stopLostGs();
    f();
  });
}

std::string dumpGoroutines() {
  return blocking([] {
    const Visit visit;
    return visit.sched() != nullptr ? dump(*visit.sched()) : std::string();
  });
}

}  // namespace gort
