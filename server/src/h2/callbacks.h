// What nghttp2 tells a Session, and asks of it. No exception may cross its C frames.
#pragma once

#include "h2/session.h"

namespace gort::http::detail::h2 {

struct Session::Callbacks {
  /// Null if there is no memory.
  static const nghttp2_session_callbacks* table() noexcept;

  static ssize_t measureData(nghttp2_session* frames, std::int32_t id, std::uint8_t*,
                             std::size_t most, std::uint32_t* flags, nghttp2_data_source*,
                             void* session) noexcept;

 private:
  static Session& self(void* session) noexcept { return *static_cast<Session*>(session); }
  static Stream* find(nghttp2_session* frames, std::int32_t id) noexcept {
    return static_cast<Stream*>(nghttp2_session_get_stream_user_data(frames, id));
  }

  static int onFrameBegins(nghttp2_session*, const nghttp2_frame_hd* frame, void* session) noexcept;
  static int onHeadBegins(nghttp2_session* frames, const nghttp2_frame* frame,
                          void* session) noexcept;
  static int onField(nghttp2_session*, const nghttp2_frame*, const std::uint8_t* name,
                     std::size_t nameSize, const std::uint8_t* value, std::size_t valueSize,
                     std::uint8_t, void* session) noexcept;
  static int onData(nghttp2_session* frames, std::uint8_t, std::int32_t id,
                    const std::uint8_t* bytes, std::size_t size, void* session) noexcept;
  static int onFrame(nghttp2_session* frames, const nghttp2_frame* frame, void* session) noexcept;
  static int onInvalidFrame(nghttp2_session*, const nghttp2_frame* frame, int,
                            void* session) noexcept;
  static int onClose(nghttp2_session* frames, std::int32_t id, std::uint32_t,
                     void* session) noexcept;
  static void finishHeaders(Session& session, Stream& stream, bool endsStream) noexcept;

  static int packData(nghttp2_session* frames, nghttp2_frame* frame, const std::uint8_t* header,
                      std::size_t size, nghttp2_data_source*, void* session) noexcept;
  static int onPacked(nghttp2_session* frames, const nghttp2_frame* frame, void* session) noexcept;
  static int onNotPacked(nghttp2_session* frames, const nghttp2_frame* frame, int,
                         void* session) noexcept;
};

}  // namespace gort::http::detail::h2
