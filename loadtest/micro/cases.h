// The cases that gort and Boost.Fiber share, written once so that both do the same work.
// go/cases.go follows this file function by function.
//
// A Peer has run(procs, f), yield(), a Group with go() and wait(), an unbuffered Chan of ints with
// send(), recv() and close(), and a Gate with wait() and open().
#pragma once

#include <benchmark/benchmark.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string>

#include "work.h"

namespace micro {

inline constexpr int kYieldersPerProc = 2;
inline constexpr std::int64_t kSpawnBatch = 100;
inline constexpr int kFanOutTasks = 64;
inline constexpr int kFanOutSteps = 250'000;

/// From the command line. A process has one value, since Boost.Fiber can set its threads only once.
struct Settings {
  int procs = 0;
  double seconds = 0;
  std::int64_t parked = 0;
};
inline Settings settings;

template <class Peer>
void yields(std::int64_t count) {
  const int yielders = kYieldersPerProc * settings.procs;
  typename Peer::Group group;
  for (int i = 0; i < yielders; ++i) {
    group.go([share = (count + i) / yielders] {
      for (std::int64_t n = 0; n < share; ++n) Peer::yield();
    });
  }
  group.wait();
}

template <class Peer>
void spawns(std::int64_t count) {
  typename Peer::Group group;
  for (; count > 0; count -= kSpawnBatch) {
    for (std::int64_t i = std::min(count, kSpawnBatch); i > 0; --i) group.go([] {});
    group.wait();
  }
}

template <class Peer>
void roundTrips(std::int64_t count) {
  typename Peer::Chan ping;
  typename Peer::Chan pong;
  typename Peer::Group group;
  group.go([&] {
    while (const auto value = ping.recv()) pong.send(*value + 1);
  });
  group.go([&] {
    int value = 0;
    for (std::int64_t n = 0; n < count; ++n) {
      ping.send(value);
      value = pong.recv().value_or(-1);
    }
    if (value != count) std::abort();
    ping.close();
  });
  group.wait();
}

template <class Peer>
void fanOuts(std::int64_t count) {
  typename Peer::Group group;
  std::array<std::uint64_t, kFanOutTasks> results{};
  for (std::int64_t n = 0; n < count; ++n) {
    for (int i = 0; i < kFanOutTasks; ++i) {
      group.go([&results, i] { results[i] = churn(results[i] + i + 1, kFanOutSteps); });
    }
    group.wait();
  }
  benchmark::DoNotOptimize(results);
}

/// Resident anonymous memory and page tables.
inline double memoryInUse() {
  std::ifstream status("/proc/self/status");
  double bytes = 0;
  for (std::string word; status >> word;) {
    if (double kib = 0; (word == "RssAnon:" || word == "VmPTE:") && status >> kib) {
      bytes += kib * 1024;
    }
  }
  return bytes;
}

template <class Peer>
void parkedMemory(benchmark::State& state) {
  Peer::run(settings.procs, [&] {
    while (state.KeepRunning()) {
      typename Peer::Gate gate;
      typename Peer::Group group;
      std::atomic<std::int64_t> arrived = 0;
      const double before = memoryInUse();
      for (std::int64_t i = 0; i < settings.parked; ++i) {
        group.go([&] {
          ++arrived;
          gate.wait();
        });
      }
      while (arrived < settings.parked) Peer::yield();
      state.counters["bytes"] = (memoryInUse() - before) / static_cast<double>(settings.parked);
      gate.open();
      group.wait();
    }
  });
}

/// Starting the scheduler, and a first pass that fills its pools, are outside the timing.
template <class Peer, void (*kBody)(std::int64_t)>
void timed(benchmark::State& state) {
  Peer::run(settings.procs, [&] {
    kBody(std::max<std::int64_t>(1, state.max_iterations / 10));
    while (state.KeepRunningBatch(state.max_iterations)) kBody(state.max_iterations);
  });
}

/// Registers the shared cases and runs those that the command line picks.
template <class Peer>
int runCases(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc == 4) settings = {std::atoi(argv[1]), std::atof(argv[2]), std::atoll(argv[3])};
  if (settings.procs < 1 || settings.seconds <= 0 || settings.parked < 1) {
    std::cerr << "Usage: " << argv[0] << " PROCS SECONDS PARKED [--benchmark_filter=REGEX]\n";
    return 2;
  }
  for (const auto& [name, body] : {std::pair{"yield", &timed<Peer, yields<Peer>>},
                                   {"spawn", &timed<Peer, spawns<Peer>>},
                                   {"channel", &timed<Peer, roundTrips<Peer>>},
                                   {"fanout", &timed<Peer, fanOuts<Peer>>}}) {
    benchmark::RegisterBenchmark(name, body)->MinTime(settings.seconds)->UseRealTime();
  }
  benchmark::RegisterBenchmark("memory", parkedMemory<Peer>)->Iterations(1);
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
}

}  // namespace micro
