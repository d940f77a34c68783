#include "log_queue.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace gort::app {
namespace {

// A closed log is no reason to stop serving, so errors end only this write.
void writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // the parent left it non-blocking
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace

LogQueue::LogQueue(int descriptor, std::size_t capacity)
    : descriptor_(descriptor), capacity_(capacity), writer_([this] { writeUntilClosed(); }) {}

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
    if (waiting_.size() + line.size() > capacity_) return false;
    waiting_ += line;
  }
  changed_.notify_all();
  return true;
}

bool LogQueue::flush(std::chrono::milliseconds patience) {
  std::unique_lock held(lock_);
  return changed_.wait_for(held, patience, [this] { return waiting_.empty() && !writing_; });
}

void LogQueue::writeUntilClosed() {
  std::unique_lock held(lock_);
  for (;;) {
    changed_.wait(held, [this] { return closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::string batch = std::exchange(waiting_, {});
    writing_ = true;
    held.unlock();
    writeAll(descriptor_, batch);
    held.lock();
    writing_ = false;
    changed_.notify_all();
  }
}

}  // namespace gort::app
