#include "h2/callbacks.h"

#include <cstring>
#include <new>

namespace gort::http::detail::h2 {
namespace {

constexpr std::size_t kFrameHeader = 9;

std::string_view textOf(const std::uint8_t* bytes, std::size_t size) noexcept {
  return {reinterpret_cast<const char*>(bytes), size};
}

bool endsStream(const nghttp2_frame_hd& frame) noexcept {
  return (frame.type == NGHTTP2_HEADERS || frame.type == NGHTTP2_DATA) &&
         (frame.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

void breakBody(Stream& stream, int status) noexcept {
  if (stream.bodyStatus == 0 && !stream.arrived) stream.bodyStatus = status;
  stream.readable.notifyAll();
}

}  // namespace

const nghttp2_session_callbacks* Session::Callbacks::table() noexcept {
  static const nghttp2_session_callbacks* const kTable = [] {
    nghttp2_session_callbacks* all = nullptr;
    if (nghttp2_session_callbacks_new(&all) != 0) return all;
    nghttp2_session_callbacks_set_on_begin_frame_callback(all, onFrameBegins);
    nghttp2_session_callbacks_set_on_begin_headers_callback(all, onHeadBegins);
    nghttp2_session_callbacks_set_on_header_callback(all, onField);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(all, onData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(all, onFrame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(all, onInvalidFrame);
    nghttp2_session_callbacks_set_on_stream_close_callback(all, onClose);
    nghttp2_session_callbacks_set_send_data_callback(all, packData);
    nghttp2_session_callbacks_set_on_frame_send_callback(all, onPacked);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(all, onNotPacked);
    return all;
  }();
  return kTable;
}

int Session::Callbacks::onFrameBegins(nghttp2_session*, const nghttp2_frame_hd* frame,
                                      void* session) noexcept {
  Session& it = self(session);
  if (frame->type == NGHTTP2_HEADERS || endsStream(*frame) ||
      (frame->type == NGHTTP2_DATA && frame->length > 0)) {
    it.controlFrames_.earn(kControlFramesEarned);
  } else if (frame->type == NGHTTP2_WINDOW_UPDATE && it.windowUpdatesDue_ > 0) {
    --it.windowUpdatesDue_;
  } else if (!it.controlFrames_.spend(it.readAt_)) {
    it.verdict_ = NGHTTP2_ENHANCE_YOUR_CALM;
    it.setFault("too many control frames");
  }
  return 0;
}

int Session::Callbacks::onHeadBegins(nghttp2_session* frames, const nghttp2_frame* frame,
                                     void* session) noexcept {
  Session& it = self(session);
  if (it.head_.size() > 0) it.head_.clear();  // the last was malformed
  it.headSince_ = it.readAt_;
  it.headOf_ = frame->hd.stream_id;
  if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
  // nghttp2 takes streams until our GOAWAY is packed, which waits for a slow client.
  if (it.headOf_ > it.lastTaken_) return 0;
  if (it.opening_ != nullptr) it.destroy(*it.opening_);  // its head was malformed
  void* memory = it.heap_.allocate(sizeof(Stream));
  if (memory == nullptr) return NGHTTP2_ERR_CALLBACK_FAILURE;
  it.opening_ = new (memory) Stream(frame->hd.stream_id, it.server_);
  it.opening_->arrival = it.arrival_;
  nghttp2_session_set_stream_user_data(frames, frame->hd.stream_id, it.opening_);
  // Replies take turns, frame by frame. By RFC 9218's default a long one would hold up the rest.
  constexpr nghttp2_extpri kInTurn{.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
  it.check(nghttp2_session_change_extpri_stream_priority(frames, frame->hd.stream_id, &kInTurn, 1));
  return 0;
}

int Session::Callbacks::onField(nghttp2_session*, const nghttp2_frame*, const std::uint8_t* name,
                                std::size_t nameSize, const std::uint8_t* value,
                                std::size_t valueSize, std::uint8_t, void* session) noexcept {
  Session& it = self(session);
  try {
    it.head_.add(textOf(name, nameSize), textOf(value, valueSize));
  } catch (const std::bad_alloc&) {
    return NGHTTP2_ERR_CALLBACK_FAILURE;
  }
  // One byte of HPACK can stand for a field of 4 KiB, all of which nghttp2 checks.
  if (it.head_.size() > it.mostDecoded()) {
    it.verdict_ = NGHTTP2_ENHANCE_YOUR_CALM;
    it.setFault("a header block is far over the limit");
  }
  return it.verdict_ == NGHTTP2_NO_ERROR ? 0 : NGHTTP2_ERR_PAUSE;
}

int Session::Callbacks::onData(nghttp2_session* frames, std::uint8_t, std::int32_t id,
                               const std::uint8_t* bytes, std::size_t size,
                               void* session) noexcept {
  Session& it = self(session);
  it.check(nghttp2_session_consume_connection(frames, size));
  Stream* stream = find(frames, id);
  if (stream == nullptr) return 0;
  if (stream->bodyStatus != 0) return it.consume(*stream, size), 0;
  it.bytesReceived_ += size;
  auto& body = stream->body;
  // Seldom: the client gets more of its window only when half of it has been taken.
  if (size > body.room() && stream->bodyTaken > 0) {
    body.resize(body.size() - stream->bodyTaken);
    std::memmove(body.data(), body.data() + std::exchange(stream->bodyTaken, 0), body.size());
  }
  try {
    body.append(textOf(bytes, size));
    stream->readable.notifyAll();
  } catch (const std::bad_alloc&) {
    breakBody(*stream, 503);
  }
  return 0;
}

void Session::Callbacks::finishHeaders(Session& session, Stream& stream, bool endsStream) noexcept {
  const bool isHead = &stream == session.opening_;
  int status = session.head_.size() > session.maxHeader_ ? 431 : 0;
  try {
    if (isHead) status = session.head_.finishHead(stream.head);
    if (!isHead) stream.trailers.append(session.head_.fields());
  } catch (const std::bad_alloc&) {
    status = 503;
  }
  if (!isHead) return status != 0 ? breakBody(stream, status) : void();
  stream.headStatus = status;
  stream.hasBody = !endsStream;
  stream.readAt = session.readAt_;
  session.waiting_.pushBack(*std::exchange(session.opening_, nullptr));
}

int Session::Callbacks::onFrame(nghttp2_session* frames, const nghttp2_frame* frame,
                                void* session) noexcept {
  Session& it = self(session);
  const nghttp2_frame_hd& header = frame->hd;
  if (header.type == NGHTTP2_SETTINGS) it.hasSettings_ = true;
  if (header.type == NGHTTP2_PING && (header.flags & NGHTTP2_FLAG_ACK) != 0) {
    it.warningSeen_ |= frame->ping.opaque_data[0] == 0;
  }
  if (header.type == NGHTTP2_RST_STREAM) it.countReset();
  if (header.type != NGHTTP2_HEADERS && !endsStream(header)) return 0;
  Stream* stream = find(frames, header.stream_id);
  if (header.type == NGHTTP2_HEADERS) {
    if (stream != nullptr) finishHeaders(it, *stream, endsStream(header));
    it.head_.clear();
    it.headSince_.reset();
  }
  if (stream != nullptr && endsStream(header) && stream->bodyStatus == 0) {
    stream->arrived = true;
    if (stream->started) stream->readable.notifyAll();
  }
  return 0;
}

// The rest of such a header block is skipped, and its end is not reported.
int Session::Callbacks::onInvalidFrame(nghttp2_session*, const nghttp2_frame* frame, int,
                                       void* session) noexcept {
  if (frame->hd.type == NGHTTP2_HEADERS) self(session).headSince_.reset();
  return 0;
}

int Session::Callbacks::onClose(nghttp2_session* frames, std::int32_t id, std::uint32_t,
                                void* session) noexcept {
  Session& it = self(session);
  if (id == it.headOf_) it.headSince_.reset();  // the end of its block will not be reported
  if (Stream* stream = find(frames, id)) {
    stream->close();
    if (!stream->started) it.destroy(*stream);
  }
  return 0;
}

ssize_t Session::Callbacks::measureData(nghttp2_session* frames, std::int32_t id, std::uint8_t*,
                                        std::size_t most, std::uint32_t* flags,
                                        nghttp2_data_source*, void* session) noexcept {
  Stream* stream = find(frames, id);
  if (stream == nullptr) return NGHTTP2_ERR_DEFERRED;  // its reset is queued
  const std::size_t size = std::min(stream->unsent.size(), most);
  stream->deferred = size == 0 && !stream->isLast;
  if (stream->deferred) return NGHTTP2_ERR_DEFERRED;
  *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
  if (stream->isLast && size == stream->unsent.size()) {
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (const auto trailers = stream->replyTrailers; !trailers.empty()) {
      *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
      self(session).check(nghttp2_submit_trailer(frames, id, trailers.data(), trailers.size()));
    }
  }
  return static_cast<ssize_t>(size);
}

// Always right after measureData(), within one call of nghttp2.
int Session::Callbacks::packData(nghttp2_session* frames, nghttp2_frame* frame,
                                 const std::uint8_t* header, std::size_t size, nghttp2_data_source*,
                                 void* session) noexcept {
  Session& it = self(session);
  Stream& stream = *find(frames, frame->hd.stream_id);
  try {
    it.output_.append(textOf(header, kFrameHeader));
    it.output_.append(stream.unsent.substr(0, size));
  } catch (const std::bad_alloc&) {
    return NGHTTP2_ERR_CALLBACK_FAILURE;
  }
  it.controlFrames_.earn(kControlFramesEarned);
  it.windowUpdatesDue_ += size / kBytesPerWindowUpdate;
  stream.unsent.remove_prefix(size);
  if (stream.unsent.empty() && !stream.isLast) stream.writable.notifyAll();
  return it.output_.full() ? NGHTTP2_ERR_PAUSE : 0;
}

int Session::Callbacks::onPacked(nghttp2_session* frames, const nghttp2_frame* frame,
                                 void* session) noexcept {
  Session& it = self(session);
  if (endsStream(frame->hd)) {
    it.resets_.earn(1);
    if (Stream* stream = find(frames, frame->hd.stream_id)) {
      stream->replied = true;
      // The limit is for a client that does not read: the accounts of the rest end early.
      stream->ending = it.endingCount_++ < kMostStreams;
      if (stream->ending) stream->nextEnding = std::exchange(it.ending_, stream);
      stream->writable.notifyAll();
    }
  } else if (frame->hd.type == NGHTTP2_HEADERS) {
    Stream* stream = find(frames, frame->hd.stream_id);
    if (stream != nullptr && std::exchange(stream->informing, false)) stream->writable.notifyAll();
  } else if (frame->hd.type == NGHTTP2_RST_STREAM) {
    // Ours have these codes. The rest are nghttp2's answer to a malformed or surplus stream.
    const std::uint32_t code = frame->rst_stream.error_code;
    if (code == NGHTTP2_NO_ERROR || code == NGHTTP2_INTERNAL_ERROR) return 0;
    it.countReset();
    if (Stream* stream = find(frames, frame->hd.stream_id)) breakBody(*stream, 400);
  } else if (frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.error_code != NGHTTP2_NO_ERROR) {
    const nghttp2_goaway& goaway = frame->goaway;
    it.setFault(goaway.opaque_data_len > 0 ? textOf(goaway.opaque_data, goaway.opaque_data_len)
                                           : nghttp2_http2_strerror(goaway.error_code));
  } else if (frame->hd.type == NGHTTP2_GOAWAY && it.lastTaken_ == INT32_MAX) {
    // The warning. A ping that was queued with it would have overtaken it.
    it.check(nghttp2_submit_ping(frames, NGHTTP2_FLAG_NONE, nullptr));
  }
  return 0;
}

int Session::Callbacks::onNotPacked(nghttp2_session* frames, const nghttp2_frame* frame, int,
                                    void* session) noexcept {
  Stream* stream = frame->hd.type == NGHTTP2_HEADERS ? find(frames, frame->hd.stream_id) : nullptr;
  if (stream != nullptr) self(session).reset(*stream, NGHTTP2_INTERNAL_ERROR);
  return 0;
}

}  // namespace gort::http::detail::h2
