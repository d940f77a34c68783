#include "shared_reads.h"

#include <gort/go.h>
#include <unistd.h>

#include <string_view>

namespace gort::handlers {
namespace {

// Requests that one poll has woken follow each other much more closely than this.
constexpr std::chrono::microseconds kBusyGap{100};
constexpr std::uint64_t kLargestShared = std::uint64_t{16} << 10;

}  // namespace

SharedReads::Found SharedReads::find(char* name) {
  Slot& slot = slots_[std::hash<std::string_view>()(name) % slots_.size()];
  const auto asked = Clock::now();
  if (asked - slot.lastAsked.exchange(asked, std::memory_order_relaxed) > kBusyGap) {
    return {.opened = root_.open(name)};
  }
  yield();
  if (const std::unique_lock held(slot.lock, std::try_to_lock);
      held && slot.latest && slot.latest->began > asked && slot.latest->name == name) {
    return {.reading = slot.latest};
  }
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
