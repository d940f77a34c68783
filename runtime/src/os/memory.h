// Address space for stacks, and the guards between them. Nothing here changes errno.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gort::detail {

std::size_t pageSize() noexcept;

/// The kernel commits it page by page. Null if there is no room.
std::byte* mapPages(std::size_t bytes) noexcept;
void unmapPages(void* at, std::size_t bytes) noexcept;
/// They read as zeros afterwards.
void givePagesBack(void* at, std::size_t bytes) noexcept;

enum class MemoryError : std::uint8_t { kNone, kAddressSpace, kMemory, kMappings };

/// Makes pages fault on any access. One thread at a time.
class Guards {
 public:
  Guards() = default;
  ~Guards() { releaseMappings(); }
  Guards(const Guards&) = delete;
  Guards& operator=(const Guards&) = delete;

  /// `ifFree`: it may leave the pages as they are, rather than spend mappings on them.
  MemoryError install(std::byte* at, std::size_t bytes, bool ifFree) noexcept;

 private:
  void reserveMappings() noexcept;
  void releaseMappings() noexcept;

  bool hasGuardRegions_ = true;
  bool guardRegionsSeen_ = false;
  bool outOfMappings_ = false;
  std::byte* reserve_ = nullptr;
};

}  // namespace gort::detail
