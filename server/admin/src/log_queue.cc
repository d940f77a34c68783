#include <gort/internal/log_queue.h>
#include <gort/internal/plain_thread.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

namespace gort::admin {
namespace {

using namespace std::chrono_literals;

// After a write, so that a busy server wakes the writer for batches and not for lines.
constexpr auto kPauseBetweenWrites = 10ms;

// Returns what is left. A closed log is no reason to stop serving, so errors end only this write.
std::string_view writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // the parent left it non-blocking
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  return bytes;
}

}  // namespace

LogQueue::LogQueue(int descriptor, std::size_t capacity)
    : descriptor_(descriptor), capacity_(capacity) {
  waiting_.reserve(capacity);
  batch_.reserve(capacity);
  writer_ = startPlainThread("gort-log", [this] { writeUntilClosed(); });
}

LogQueue::~LogQueue() {
  {
    const std::lock_guard held(lock_);
    closed_ = true;
  }
  changed_.notify_all();
  writer_.join();
}

bool LogQueue::push(std::string_view line) {
  {
    const std::lock_guard held(lock_);
    if (waiting_.size() + line.size() > capacity_) {
      countDropped(1);
      return false;
    }
    waiting_ += line;
  }
  changed_.notify_all();
  return true;
}

bool LogQueue::flush() {
  std::unique_lock held(lock_);
  return changed_.wait_for(held, 500ms, [this] { return waiting_.empty() && !writing_; });
}

void LogQueue::writeUntilClosed() {
  std::unique_lock held(lock_);
  for (;;) {
    changed_.wait(held, [this] { return closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    batch_.swap(waiting_);
    writing_ = true;
    held.unlock();
    countDropped(std::ranges::count(writeAll(descriptor_, batch_), '\n'));
    batch_.clear();
    held.lock();
    writing_ = false;
    held.unlock();
    changed_.notify_all();
    std::this_thread::sleep_for(kPauseBetweenWrites);
    held.lock();
  }
}

}  // namespace gort::admin
