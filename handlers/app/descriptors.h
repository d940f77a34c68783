#pragma once

#include <cstddef>

namespace gort::app {

/// Raises the soft limit on descriptors to the hard one, and returns it. Call it before any thread
/// starts: it also grows the descriptor table, which stalls a process that has threads.
std::size_t prepareDescriptors() noexcept;

/// How many connections fit under a descriptor limit, with some left for files and the admin port.
std::size_t connectionsWithin(std::size_t limit) noexcept;

}  // namespace gort::app
