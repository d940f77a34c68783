#include "log.h"

#include <gort/go.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <string>

#include "log_queue.h"

namespace gort::app {
namespace {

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
    if (dropped_ > 0) {
      const std::string notice =
          "dropped " + std::to_string(dropped_) + " log lines: the log's reader was too slow";
      if (push({entry.logger_name, spdlog::level::warn, notice})) dropped_ = 0;
    }
    if (!push(entry)) ++dropped_;
  }

  void flush_() override {}  // Log::flush() waits without this sink's lock

  bool push(spdlog::details::log_msg entry) {
    std::string quoted;
    if (format_ == LogFormat::kJson) {
      quoted = nlohmann::json(std::string_view(entry.payload.data(), entry.payload.size()))
                   .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
      entry.payload = quoted;
    }
    spdlog::memory_buf_t line;
    formatter_->format(entry, line);
    return queue_.push({line.data(), line.size()});
  }

  LogQueue& queue_;
  const LogFormat format_;
  std::uint64_t dropped_ = 0;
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
}

Log::~Log() = default;

void Log::write(LogLevel level, std::string_view message) {
  if (!state_->logger.should_log(toSpdlog(level))) return;
  // Not preemptible: the shutdown thread takes the same locks, and must not wait for a P.
  blocking([&] {
    state_->logger.log(toSpdlog(level), spdlog::string_view_t(message.data(), message.size()));
  });
}

bool Log::flush() { return state_->queue.flush(std::chrono::milliseconds(500)); }

}  // namespace gort::app
