#include "shared_reads.h"

#include <gort/go.h>
#include <gort/internal/section.h>
#include <unistd.h>

#include <string_view>

namespace gort::handlers {
namespace {

// Requests that one poll has woken follow each other much more closely than this.
constexpr std::chrono::microseconds kBusyGap{100};
constexpr std::uint64_t kLargestShared = std::uint64_t{16} << 10;

}  // namespace

std::shared_ptr<const SharedReads::Reading> SharedReads::latestSince(Slot& slot,
                                                                     Clock::time_point time,
                                                                     const char* name) {
  const std::unique_lock held(slot.lock, std::try_to_lock);
  return held && slot.latest && slot.latest->began > time && slot.latest->name == name ? slot.latest
                                                                                       : nullptr;
}

SharedReads::Found SharedReads::find(char* name, Clock::time_point arrived, bool alone) {
  Slot& slot = slots_[(std::hash<std::string_view>()(name) + detail::procHint()) % slots_.size()];
  const auto gap = arrived - slot.lastAsked.exchange(arrived, std::memory_order_relaxed);
  if (gap > kBusyGap) return {.opened = root_.open(name)};
  if (alone && gap.count() != 0) yield();
  if (auto reading = latestSince(slot, arrived, name)) return {.reading = std::move(reading)};
  return blocking([&] { return read(slot, name); });
}

SharedReads::Found SharedReads::read(Slot& slot, char* name) {
  const auto began = Clock::now();
  FileRoot::Opened opened = root_.open(name);
  if (!opened.file || !S_ISREG(opened.mode) || opened.size > kLargestShared) {
    return {.opened = std::move(opened)};
  }
  std::string content(opened.size, '\0');
  if (::pread(opened.file->get(), content.data(), content.size(), 0) != std::ssize(content)) {
    return {.opened = std::move(opened)};
  }
  const auto reading =
      std::make_shared<const Reading>(Reading{name, began, std::move(content), *opened.version});
  if (const std::unique_lock held(slot.lock, std::try_to_lock); held) slot.latest = reading;
  return {.reading = reading};
}

}  // namespace gort::handlers
