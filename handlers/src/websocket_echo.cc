// wslay's event layer checks what comes in and answers pings and closes; its callbacks simply wait
// on the stream. Echoes go out through its frame layer, which copies nothing and cuts anywhere.
//
// Not chosen: wslay's own buffering, which spends an allocation on every fragment however small;
// echoing fragments as they come, which deadlocks with a client that writes before it reads.
#include "websocket_echo.h"

#include <gort/go.h>
#include <wslay/wslay.h>

#include <limits>
#include <memory>
#include <new>
#include <string>
#include <utility>

namespace gort::handlers {
namespace {

class WebSocketEcho {
 public:
  WebSocketEcho(http::Stream& stream, const WebSocketLimits& limits, const std::stop_token& drain,
                http::detail::Reservation& memory)
      : stream_(stream), limits_(limits), drain_(drain), memory_(memory) {
    const wslay_event_callbacks onEvent{
        .recv_callback =
            [](Events, std::uint8_t* into, std::size_t size, int, void* self) {
              return of(self).receive({reinterpret_cast<char*>(into), size});
            },
        .send_callback = [](Events, const std::uint8_t* bytes, std::size_t size, int,
                            void* self) { return of(self).emit(view(bytes, size)); },
        .on_frame_recv_start_callback = [](Events, const wslay_event_on_frame_recv_start_arg* frame,
                                           void* self) { of(self).beginFrame(*frame); },
        .on_frame_recv_chunk_callback =
            [](Events, const wslay_event_on_frame_recv_chunk_arg* chunk, void* self) {
              of(self).collect(view(chunk->data, chunk->data_length));
            },
        .on_msg_recv_callback = [](Events, const wslay_event_on_msg_recv_arg* message,
                                   void* self) { of(self).answer(message->opcode); }};
    const wslay_frame_callbacks onFrame{
        .send_callback = [](const std::uint8_t* bytes, std::size_t size, int, void* self) {
          return of(self).emit(view(bytes, size));
        }};
    Events events = nullptr;
    if (::wslay_event_context_server_init(&events, &onEvent, this) != 0) throw std::bad_alloc();
    events_.reset(events);
    wslay_frame_context_ptr frames = nullptr;
    if (::wslay_frame_context_init(&frames, &onFrame, this) != 0) throw std::bad_alloc();
    frames_.reset(frames);
    ::wslay_event_config_set_no_buffering(events, 1);
    ::wslay_event_config_set_max_recv_msg_length(events, std::numeric_limits<std::uint64_t>::max());
    output_.reserve(kGathered);
  }

  void run() noexcept {
    while (!over_ && ::wslay_event_want_read(events_.get()) != 0) {
      // After a malformed frame header, wslay would close without a code.
      if (const int error = ::wslay_event_recv(events_.get()); error == WSLAY_ERR_NOMEM) {
        close(WSLAY_CODE_INTERNAL_SERVER_ERROR, "out of memory");
      } else if (error != 0) {
        close(WSLAY_CODE_PROTOCOL_ERROR, "malformed frame");
      }
    }
    ::wslay_event_send(events_.get());
    flush();
  }

 private:
  using Events = wslay_event_context_ptr;
  struct Free {
    void operator()(Events events) const noexcept { ::wslay_event_context_free(events); }
    void operator()(wslay_frame_context_ptr frames) const noexcept {
      ::wslay_frame_context_free(frames);
    }
  };

  /// Smaller writes are gathered until the next read.
  static constexpr std::size_t kGathered = 4096;
  /// Each write of this much has its own deadline. Also the most that an idle connection keeps.
  static constexpr std::size_t kWriteStep = std::size_t{64} << 10;
  static constexpr std::chrono::seconds kPatience{60};
  static constexpr std::uint16_t kTryAgainLater = 1013;

  static WebSocketEcho& of(void* self) noexcept { return *static_cast<WebSocketEcho*>(self); }
  static std::string_view view(const std::uint8_t* bytes, std::size_t size) noexcept {
    return {reinterpret_cast<const char*>(bytes), size};
  }

  ssize_t receive(std::span<char> into) noexcept {
    flush();
    while (!over_) {
      if (drain_.stop_requested()) {
        close(WSLAY_CODE_GOING_AWAY, "the server is shutting down");
      } else if (const auto size = stream_.read(into, {limits_.silence, drain_});
                 size && *size > 0) {
        return static_cast<ssize_t>(*size);
      } else if (size.error() == std::errc::timed_out) {
        close(WSLAY_CODE_GOING_AWAY, "silent for longer than timeout");
      } else if (!drain_.stop_requested()) {
        over_ = true;
      }
    }
    return -1;
  }

  void beginFrame(const wslay_event_on_frame_recv_start_arg& frame) noexcept {
    inControlFrame_ = wslay_is_ctrl_frame(frame.opcode);
    if (frame.opcode == WSLAY_CONNECTION_CLOSE && frame.payload_length == 1) {
      close(WSLAY_CODE_PROTOCOL_ERROR, "half a close code");
    } else if (!inControlFrame_ && frame.payload_length > limits_.message - message_.size()) {
      close(WSLAY_CODE_MESSAGE_TOO_BIG, tooBig_);
    }
  }

  void collect(std::string_view bytes) noexcept {
    if (inControlFrame_ || over_) return;
    try {
      const std::size_t size = message_.size() + bytes.size();
      memory_.raiseTo(size > message_.capacity() ? size + message_.size() : size);  // both copies
      message_ += bytes;
      memory_.lowerTo(size);
    } catch (const http::Error& overBudget) {
      close(overBudget.status() == 503 ? kTryAgainLater : std::uint16_t{WSLAY_CODE_MESSAGE_TOO_BIG},
            overBudget.what());
    } catch (const std::bad_alloc&) {
      close(WSLAY_CODE_INTERNAL_SERVER_ERROR, "out of memory");
    }
  }

  void answer(std::uint8_t opcode) noexcept {
    if (wslay_is_ctrl_frame(opcode)) {
      ::wslay_event_send(events_.get());  // now, since a later close would drop a queued pong
    } else {
      echo(opcode);
    }
    if (message_.empty()) beginJob();  // a ping between fragments does not end their job
  }

  void echo(std::uint8_t opcode) noexcept {
    std::string_view rest = message_;
    do {
      const std::string_view fragment = rest.substr(0, limits_.fragment);
      rest.remove_prefix(fragment.size());
      sendFrame(std::exchange(opcode, WSLAY_CONTINUATION_FRAME), fragment, rest.empty());
    } while (!rest.empty() && !over_);
    message_.clear();
    if (message_.capacity() > kWriteStep) message_.shrink_to_fit();
    memory_.lowerTo(0);
  }

  void close(std::uint16_t code, std::string_view reason) noexcept {
    char payload[125] = {static_cast<char>(code >> 8), static_cast<char>(code)};
    sendFrame(WSLAY_CONNECTION_CLOSE, {payload, 2 + reason.copy(&payload[2], sizeof payload - 2)},
              true);
    flush();
    over_ = true;
  }

  void sendFrame(std::uint8_t opcode, std::string_view payload, bool last) noexcept {
    wslay_frame_iocb frame{.fin = last,
                           .opcode = opcode,
                           .payload_length = payload.size(),
                           .data = reinterpret_cast<const std::uint8_t*>(payload.data()),
                           .data_length = payload.size()};
    ::wslay_frame_send(frames_.get(), &frame);
  }

  /// Takes all of the bytes, whatever becomes of them.
  ssize_t emit(std::string_view bytes) noexcept {
    if (output_.size() + bytes.size() > kGathered) flush();
    if (bytes.size() > kGathered) {
      write(bytes);
    } else {
      output_ += bytes;
    }
    return std::ssize(bytes);
  }

  void flush() noexcept {
    write(output_);
    output_.clear();
  }

  void write(std::string_view bytes) noexcept {
    for (std::size_t at = 0; at < bytes.size() && !over_; at += kWriteStep) {
      over_ = !stream_.write(bytes.substr(at, kWriteStep), kPatience);
    }
  }

  http::Stream& stream_;
  const WebSocketLimits& limits_;
  const std::stop_token& drain_;
  http::detail::Reservation& memory_;
  const std::string tooBig_ = "max_message_size is " + std::to_string(limits_.message) + " bytes";
  std::unique_ptr<wslay_event_context, Free> events_;
  std::unique_ptr<wslay_frame_context, Free> frames_;
  std::string message_;
  std::string output_;
  bool inControlFrame_ = false;
  bool over_ = false;  // nothing more is read or written
};

}  // namespace

void echoWebSocket(http::Stream& stream, const WebSocketLimits& limits,
                   const std::stop_token& drain, http::detail::Reservation& memory) {
  WebSocketEcho(stream, limits, drain, memory).run();
}

}  // namespace gort::handlers
