// One reply: its status and headers, and the order of the calls that send it. This is what a
// Response does; gort/http.h has the contracts.
#pragma once

#include <gort/sync.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>

#include "buffer.h"
#include "carrier.h"
#include "server_timing.h"

namespace gort::http::detail {

class Reply {
 public:
  Reply(ReplySink& sink, bool toHead) noexcept : sink_(&sink), toHead_(toHead) {}

  /// From now on another goroutine may use it too, so each call needs a hold().
  void share() noexcept { shared_ = true; }
  std::unique_lock<Mutex> hold() {
    return shared_ ? std::unique_lock(lock_) : std::unique_lock<Mutex>();
  }

  /// Needs no hold(). True if the reply has not begun; it then never will.
  bool overtake() noexcept { return !claimed_.exchange(true); }
  /// From now on nothing is sent, as to a client that has gone.
  void mute() noexcept;
  bool muted() const noexcept { return sink_ == &nowhere(); }

  /// Whether nothing has waited, so that the reply may stay in a buffer with others.
  bool quick() const noexcept { return quick_; }
  void setQuick(bool quick) noexcept { quick_ = quick; }
  void reportTiming(const Account& account) noexcept { timed_ = &account; }

  int status() const noexcept { return status_; }
  bool begun() const noexcept { return state_ != State::kOpen; }
  bool streaming() const noexcept { return state_ == State::kStreaming; }
  bool failed() const noexcept { return sink_->failed(); }
  bool isCut() const noexcept { return cut_ || failed(); }
  Fields fields() const noexcept { return {fields_.data(), fields_.size()}; }
  /// Those that were set before noteHandlerStarts(), or so far.
  Fields middlewaresFields() const noexcept { return fields().substr(0, handlerFrom_); }
  void noteHandlerStarts() noexcept { handlerFrom_ = fields_.size(); }
  /// Fills in what concerns the reply, once it has ended.
  void describe(Access& access) const noexcept;

  void setStatus(int status);
  void addHeader(std::string_view name, std::string_view value);
  void addTrailer(std::string_view name, std::string_view value);
  void declareLength(std::uint64_t size);
  void closeConnection() noexcept { sink_->closeConnection(); }
  void invite();
  void inform(int status);
  /// Returns the input that has come behind the request.
  std::string_view switchProtocols(std::string_view protocol);
  void send(std::string_view body);
  void sendFile(int file, std::uint64_t offset, std::uint64_t count);
  bool write(std::string_view part);
  const std::atomic<bool>& watchClient();
  /// The same, and again after each write.
  void keepWatching();
  /// Completes whatever the handler has left open. Waits.
  void end();

  /// Makes it an error's reply, with those of `kept` that describe no body. `kept` may be the start
  /// of fields(). If it is too late for that, leaves the reply visibly short and returns false.
  bool startOver(int status, Fields kept);
  /// After startOver(): the error as a line of text.
  void sendText(std::string_view message);
  /// Ends a reply that is still open or streaming, visibly short.
  void cut() noexcept;

 private:
  enum class State { kOpen, kStreaming, kDone };

  static ReplySink& nowhere() noexcept;
  void requireOpen(const char* call) const;
  void claim() noexcept;
  void begin(std::optional<std::uint64_t> length, State next);
  void watchAgain();
  bool hasHeader(std::string_view name) const noexcept;
  bool sendsBody() const noexcept {
    return status_ != 204 && status_ != 205 && status_ != 304 && !toHead_;
  }
  Fields trailers() const noexcept { return {trailers_.data(), trailers_.size()}; }

  ReplySink* sink_;
  const bool toHead_;
  bool quick_ = false;
  bool shared_ = false;
  bool watching_ = false;
  bool cut_ = false;
  bool sized_ = false;  // on the wire
  State state_ = State::kOpen;
  int status_ = 200;
  std::size_t handlerFrom_ = std::string_view::npos;
  std::uint64_t bodyBytes_ = 0;
  std::optional<std::uint64_t> owed_;  // what is left of a declared length
  std::atomic<bool> claimed_{false};
  Mutex lock_;
  const Account* timed_ = nullptr;
  Buffer<char, 768> fields_;
  Buffer<char, 128> trailers_;
};

}  // namespace gort::http::detail
