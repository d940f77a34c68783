#include "log.h"

#include <gort/go.h>
#include <gort/internal/json_text.h>
#include <gort/internal/log_queue.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>
#include <string>

namespace gort::app {
namespace {

using admin::LogQueue;

constexpr std::size_t kQueueBytes = std::size_t{1} << 20;
constexpr const char* kTextPattern = "%Y-%m-%dT%H:%M:%S.%eZ %l %v";
constexpr const char* kJsonPattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","msg":%v})";

spdlog::level::level_enum toSpdlog(LogLevel level) noexcept {
  switch (level) {
    case LogLevel::kDebug:
      return spdlog::level::debug;
    case LogLevel::kInfo:
      return spdlog::level::info;
    case LogLevel::kWarn:
      return spdlog::level::warn;
    case LogLevel::kError:
      return spdlog::level::err;
    case LogLevel::kOff:
      break;
  }
  return spdlog::level::off;
}

class QueueSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  QueueSink(LogQueue& queue, LogFormat format)
      : base_sink(std::make_unique<spdlog::pattern_formatter>(
            format == LogFormat::kJson ? kJsonPattern : kTextPattern,
            spdlog::pattern_time_type::utc)),
        queue_(queue),
        format_(format) {}

 private:
  void sink_it_(const spdlog::details::log_msg& entry) override {
    spdlog::memory_buf_t lines;
    if (unreported_ > 0) {
      const std::string notice =
          "dropped " + std::to_string(unreported_) + " log lines: the log's reader was too slow";
      append({entry.logger_name, spdlog::level::warn, notice}, lines);
    }
    append(entry, lines);
    unreported_ = queue_.push({lines.data(), lines.size()}) ? 0 : unreported_ + 1;
  }

  void flush_() override {}  // Log::flush() waits without this sink's lock

  void append(spdlog::details::log_msg entry, spdlog::memory_buf_t& lines) {
    std::string quoted;
    if (format_ == LogFormat::kJson) {
      quoted = admin::quoteJson({entry.payload.data(), entry.payload.size()});
      entry.payload = quoted;
    }
    formatter_->format(entry, lines);
  }

  LogQueue& queue_;
  const LogFormat format_;
  std::uint64_t unreported_ = 0;
};

}  // namespace

struct Log::State {
  State(int descriptor, LogFormat format)
      : queue(descriptor, kQueueBytes), logger("", std::make_shared<QueueSink>(queue, format)) {}

  LogQueue queue;
  spdlog::logger logger;
};

Log::Log(int descriptor, LogLevel level, LogFormat format)
    : state_(std::make_unique<State>(descriptor, format)) {
  state_->logger.set_level(toSpdlog(level));
  // Out of memory, spdlog would itself write to standard error, which may block.
  state_->logger.set_error_handler([this](const std::string&) { state_->queue.countDropped(1); });
}

Log::~Log() = default;

void Log::write(LogLevel level, std::string_view message) {
  if (!state_->logger.should_log(toSpdlog(level))) return;
  // Not preemptible: the shutdown thread takes the same locks, and must not wait for a P.
  blocking([&] {
    state_->logger.log(toSpdlog(level), spdlog::string_view_t(message.data(), message.size()));
  });
}

void Log::writeParts(LogLevel level, std::initializer_list<std::string_view> parts) try {
  std::string message;
  for (const std::string_view part : parts) message += part;
  write(level, message);
} catch (const std::bad_alloc&) {
  state_->queue.countDropped(1);
}

bool Log::flush() { return state_->queue.flush(); }

std::uint64_t Log::dropped() const noexcept { return state_->queue.dropped(); }

}  // namespace gort::app
