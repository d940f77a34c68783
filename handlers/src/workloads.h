// The kinds of work behind /cpu. Each does `steps` steps of a few microseconds at most, stops early
// once `lost` is set, and returns a checksum that depends only on the steps done.
#pragma once

#include <atomic>
#include <cstdint>

namespace gort::handlers {

using Workload = std::uint64_t (*)(std::uint64_t steps, const std::atomic<bool>& lost);

/// Makes no call and touches no thread state, so it may run in a pure region.
std::uint64_t loopWork(std::uint64_t steps, const std::atomic<bool>& lost);

/// Small functions whose prologues check for preemption.
std::uint64_t callsWork(std::uint64_t steps, const std::atomic<bool>& lost);

/// SHA-256 inside OpenSSL. Throws: std::runtime_error if OpenSSL fails.
std::uint64_t hashWork(std::uint64_t steps, const std::atomic<bool>& lost);

/// Containers and strings; about a tenth of it under one std::mutex that all callers share.
std::uint64_t allocWork(std::uint64_t steps, const std::atomic<bool>& lost);

}  // namespace gort::handlers
