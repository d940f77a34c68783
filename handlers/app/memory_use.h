// How malloc should treat the process's memory.
#pragma once

namespace gort::app {

/// Makes malloc give large pieces back to the system as soon as they are freed.
void returnLargeAllocations() noexcept;

/// Gives back the free pages between those that are in use.
void returnFreeMemory() noexcept;

/// glibc makes threads share malloc's arenas once there are eight for each core. A held goroutine
/// may own its arena's lock, and would stall an admin thread or a TLS echo that shared it.
void keepArenasApart() noexcept;

}  // namespace gort::app
