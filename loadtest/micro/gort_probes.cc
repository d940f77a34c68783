// What a goroutine sees beside others that keep its P busy: how late a sleep ends, and how often a
// system call that it did not announce is interrupted. go/probes.go has the same.
#include <gort/runtime.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "cases.h"

namespace micro {
namespace {

using namespace std::chrono_literals;
using gort::Clock;

constexpr auto kSleep = 200us;
constexpr int kStepsBetweenCalls = 20'000;
constexpr int kHogsBesideCalls = 4;
constexpr int kStepsInLock = 50'000;  // about 100 µs

using Neighbour = void (*)(const std::atomic<bool>& stop);

void pureHog(const std::atomic<bool>& stop) {
  benchmark::DoNotOptimize(gort::pure([&] {
    std::uint64_t x = 1;
    while (!stop.load(std::memory_order_relaxed)) x = churn(x, 100);
    return x;
  }));
}

void ordinaryHog(const std::atomic<bool>& stop) {
  for (std::uint64_t n = 0; !stop.load(std::memory_order_relaxed); ++n) {
    std::string text = "a string too long to be kept inline: " + std::to_string(n);
    benchmark::DoNotOptimize(text);
  }
}

std::mutex shared;

void lockingHog(const std::atomic<bool>& stop) {
  for (std::uint64_t x = 1; !stop.load(std::memory_order_relaxed);) {
    benchmark::DoNotOptimize(x = churn(x, kStepsInLock));
    const std::lock_guard held(shared);
    benchmark::DoNotOptimize(x = churn(x, kStepsInLock));
  }
}

void yielder(const std::atomic<bool>& stop) {
  while (!stop.load(std::memory_order_relaxed)) gort::yield();
}

/// Calls `sample` over and over for the set time, once every neighbour has started.
void beside(benchmark::State& state, Neighbour neighbour, int count,
            const std::function<void()>& sample) {
  gort::run({.procs = settings.procs}, [&] {
    std::atomic<bool> stop = false;
    gort::WaitGroup started;
    gort::WaitGroup group;
    started.add(count);
    for (int i = 0; i < count; ++i) {
      group.go([&] {
        started.done();
        neighbour(stop);
      });
    }
    started.wait();
    while (state.KeepRunning()) {
      const auto end = Clock::now() + std::chrono::duration<double>(settings.seconds);
      do sample();
      while (Clock::now() < end);
    }
    stop = true;
    group.wait();
  });
}

void sleeps(benchmark::State& state, Neighbour neighbour, int count) {
  // Reserved, since a held hog may own the allocator.
  std::vector<double> late;
  late.reserve(static_cast<std::size_t>(settings.seconds * (1s / kSleep)) + 2);
  beside(state, neighbour, count, [&] {
    const auto start = Clock::now();
    gort::sleep(kSleep);
    const std::lock_guard held(shared);
    late.push_back(std::chrono::duration<double, std::nano>(Clock::now() - start - kSleep).count());
  });
  std::ranges::sort(late);
  state.counters["p50"] = late[late.size() / 2];
  state.counters["p99"] = late[late.size() * 99 / 100];
  state.counters["samples"] = static_cast<double>(late.size());
}

void check(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

/// A pipe whose other end belongs to no scheduler under test: `cat` sends back what it is sent.
class Cat {
 public:
  Cat() {
    check(::pipe(in_) == 0 && ::pipe(out_) == 0, "pipe");
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, in_[0], STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, out_[1], STDOUT_FILENO);
    ::posix_spawn_file_actions_addclose(&actions, in_[1]);
    char name[] = "cat";
    char* arguments[] = {name, nullptr};
    errno = ::posix_spawnp(&child_, name, &actions, nullptr, arguments, environ);
    check(errno == 0, name);
    ::posix_spawn_file_actions_destroy(&actions);
  }
  ~Cat() {
    for (const int fd : {in_[0], in_[1], out_[0], out_[1]}) ::close(fd);
    ::waitpid(child_, nullptr, 0);
  }
  Cat(const Cat&) = delete;
  Cat& operator=(const Cat&) = delete;

  int input() const { return in_[1]; }
  int output() const { return out_[0]; }

 private:
  int in_[2]{};
  int out_[2]{};
  pid_t child_ = 0;
};

long bareNanosleep(const Cat&) {
  const timespec length{.tv_nsec = 100'000};
  return ::nanosleep(&length, nullptr);
}

long barePoll(const Cat& cat) {
  pollfd silent{.fd = cat.output(), .events = POLLIN};
  return ::poll(&silent, 1, 1);
}

long bareRead(const Cat& cat) {
  char byte = 0;
  check(::write(cat.input(), &byte, 1) == 1, "write");
  return ::read(cat.output(), &byte, 1);
}

void interruptions(benchmark::State& state, long (*call)(const Cat&)) {
  const Cat cat;
  std::uint64_t x = 1;
  double calls = 0;
  double interrupted = 0;
  beside(state, ordinaryHog, kHogsBesideCalls, [&] {
    // A signal meant for a goroutine that computes is what lands in its next call.
    benchmark::DoNotOptimize(x = churn(x, kStepsBetweenCalls));
    ++calls;
    if (call(cat) >= 0) return;
    check(errno == EINTR, "a bare call");
    ++interrupted;
  });
  state.counters["samples"] = calls;
  state.counters["interrupted"] = interrupted;
}

BENCHMARK_CAPTURE(sleeps, idle, nullptr, 0)->Name("sleep-idle")->Iterations(1);
BENCHMARK_CAPTURE(sleeps, pure1, pureHog, 1)->Name("sleep-pure1")->Iterations(1);
BENCHMARK_CAPTURE(sleeps, pure16, pureHog, 16)->Name("sleep-pure16")->Iterations(1);
BENCHMARK_CAPTURE(sleeps, ordinary1, ordinaryHog, 1)->Name("sleep-ordinary1")->Iterations(1);
BENCHMARK_CAPTURE(sleeps, ordinary16, ordinaryHog, 16)->Name("sleep-ordinary16")->Iterations(1);
BENCHMARK_CAPTURE(sleeps, locking16, lockingHog, 16)->Name("sleep-locking16")->Iterations(1);
BENCHMARK_CAPTURE(sleeps, yielder, yielder, 1)->Name("sleep-yielder")->Iterations(1);
BENCHMARK_CAPTURE(interruptions, nanosleep, bareNanosleep)->Name("eintr-nanosleep")->Iterations(1);
BENCHMARK_CAPTURE(interruptions, poll, barePoll)->Name("eintr-poll")->Iterations(1);
BENCHMARK_CAPTURE(interruptions, read, bareRead)->Name("eintr-read")->Iterations(1);

}  // namespace
}  // namespace micro
