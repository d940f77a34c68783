#include "http2_connection.h"

#include <algorithm>
#include <charconv>
#include <new>

namespace gort::load {
namespace {

constexpr std::size_t kMostUnwritten = std::size_t{64} << 10;
constexpr std::size_t kMostStreams = 1000;  // for a server that states no limit
// Replies are dropped as they come, so flow control has nothing to protect.
constexpr std::int32_t kWindow = 1 << 30;

std::string_view textOf(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

struct Http2Connection::Callbacks {
  static Http2Connection& self(void* data) { return *static_cast<Http2Connection*>(data); }
  /// Null once it has its outcome.
  static Exchange* find(void* data, std::int32_t id) {
    const auto found = self(data).exchanges_.find(id);
    return found != self(data).exchanges_.end() ? &found->second : nullptr;
  }
  static void finish(void* data, std::int32_t id, Outcome outcome) {
    self(data).outcomes_.push_back(std::move(outcome));
    self(data).exchanges_.erase(id);
  }

  static int onField(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name,
                     std::size_t nameSize, const std::uint8_t* value, std::size_t valueSize,
                     std::uint8_t, void* data) {
    Exchange* it = textOf(name, nameSize) == ":status" ? find(data, frame->hd.stream_id) : nullptr;
    const std::string_view digits = textOf(value, valueSize);
    if (it != nullptr) std::from_chars(digits.begin(), digits.end(), it->status);
    return 0;
  }

  static int onData(nghttp2_session*, std::uint8_t, std::int32_t id, const std::uint8_t* bytes,
                    std::size_t size, void* data) {
    if (Exchange* it = find(data, id)) {
      it->matches = it->matches && it->request->bodyHolds(stampFor(it->ticket.number), it->received,
                                                          textOf(bytes, size));
      it->received += size;
    }
    return 0;
  }

  static int onFrame(nghttp2_session* session, const nghttp2_frame* frame, void* data) {
    const nghttp2_frame_hd& header = frame->hd;
    if (header.type == NGHTTP2_SETTINGS) self(data).heardSettings_ = true;
    const bool ends = (header.type == NGHTTP2_HEADERS || header.type == NGHTTP2_DATA) &&
                      (header.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    if (const Exchange* it = ends ? find(data, header.stream_id) : nullptr) {
      if (it->bodySent < it->request->bodySize()) {  // a refusal has overtaken it
        nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, header.stream_id, NGHTTP2_CANCEL);
      }
      const bool echoed = it->matches && it->received == it->request->bodySize();
      finish(data, header.stream_id, judgeReply(it->ticket, it->status, *it->request, echoed));
    }
    return 0;
  }

  static int onClose(nghttp2_session*, std::int32_t id, std::uint32_t code, void* data) {
    if (const Exchange* it = find(data, id)) {
      finish(data, id,
             {.ticket = it->ticket,
              .error = std::string("stream reset: ") + nghttp2_http2_strerror(code),
              .stale = code == NGHTTP2_REFUSED_STREAM});
    }
    return 0;
  }

  static ssize_t readBody(nghttp2_session*, std::int32_t id, std::uint8_t* into, std::size_t room,
                          std::uint32_t* flags, nghttp2_data_source*, void* data) {
    Exchange* it = find(data, id);
    if (it == nullptr) return NGHTTP2_ERR_DEFERRED;
    const std::size_t size = it->request->copyBody(stampFor(it->ticket.number), it->bodySent,
                                                   {reinterpret_cast<char*>(into), room});
    it->bodySent += size;
    if (it->bodySent == it->request->bodySize()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(size);
  }

  static const nghttp2_session_callbacks* table() {
    static const nghttp2_session_callbacks* const kTable = [] {
      nghttp2_session_callbacks* all = nullptr;
      if (nghttp2_session_callbacks_new(&all) != 0) throw std::bad_alloc();
      nghttp2_session_callbacks_set_on_header_callback(all, onField);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(all, onData);
      nghttp2_session_callbacks_set_on_frame_recv_callback(all, onFrame);
      nghttp2_session_callbacks_set_on_stream_close_callback(all, onClose);
      return all;
    }();
    return kTable;
  }
};

Http2Connection::Http2Connection(Channel channel, EventLoop& loop)
    : Connection(std::move(channel), loop), session_(nullptr, nghttp2_session_del) {
  nghttp2_session* session = nullptr;
  if (nghttp2_session_client_new(&session, Callbacks::table(), this) != 0) throw std::bad_alloc();
  session_.reset(session);
  const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                                             {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindow}};
  nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, std::size(settings));
  nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, kWindow);
  write();
}

bool Http2Connection::hasRoom() const {
  const std::size_t allowed =
      nghttp2_session_get_remote_settings(session_.get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
  return !spent_ && failure_.empty() && exchanges_.size() < std::min(allowed, kMostStreams) &&
         nghttp2_session_check_request_allowed(session_.get()) != 0;
}

std::vector<Ticket> Http2Connection::owed() const {
  std::vector<Ticket> tickets;
  for (const auto& [id, exchange] : exchanges_) tickets.push_back(exchange.ticket);
  for (const Outcome& outcome : outcomes_) tickets.push_back(outcome.ticket);
  return tickets;
}

void Http2Connection::send(Ticket ticket, const Request& request) {
  std::vector<nghttp2_nv> fields;
  fields.reserve(request.fields().size());
  for (const auto& [name, value] : request.fields()) {
    const auto bytes = [](const std::string& text) {
      return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    fields.push_back({bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  static constexpr nghttp2_data_provider kBody{.read_callback = Callbacks::readBody};
  const std::int32_t id =
      nghttp2_submit_request(session_.get(), nullptr, fields.data(), fields.size(),
                             request.bodySize() > 0 ? &kBody : nullptr, nullptr);
  if (id < 0) throw std::runtime_error(std::string("cannot send: ") + nghttp2_strerror(id));
  exchanges_[id] = {ticket, &request};
  write();
}

void Http2Connection::fail(const std::string& cause) {
  if (failure_.empty()) failure_ = cause;
}

void Http2Connection::write() {
  bool more = true;
  while (more && unwritten_.size() < kMostUnwritten && failure_.empty()) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_.get(), &bytes);
    if (size < 0) fail(nghttp2_strerror(static_cast<int>(size)));
    more = size > 0;
    if (more) unwritten_ += textOf(bytes, size);
  }
  if (!unwritten_.empty() && failure_.empty()) {
    const std::string_view all = unwritten_;
    const Channel::Moved moved = channel_.write({&all, 1});
    unwritten_.erase(0, moved.bytes);
    if (moved.ended) fail(moved.error.empty() ? "closed without a reply" : moved.error);
  }
  // An outcome that is ready, or a failure, must bring an event too.
  noteUnwritten(more || !unwritten_.empty() || !outcomes_.empty() || !failure_.empty());
}

void Http2Connection::onReady(std::span<char> scratch, std::vector<Outcome>& outcomes) {
  nghttp2_session* session = session_.get();
  const auto [size, ended, error] = channel_.read(scratch);
  const ssize_t result = nghttp2_session_mem_recv(
      session, reinterpret_cast<const std::uint8_t*>(scratch.data()), size);
  if (result < 0)
    fail(std::string("malformed reply: ") + nghttp2_strerror(static_cast<int>(result)));
  if (ended && !error.empty()) fail(error);
  const char* closed =
      heardSettings_ ? "closed without a whole reply" : "the server does not speak HTTP/2";
  if (ended) fail(closed);
  std::ranges::move(std::exchange(outcomes_, {}), std::back_inserter(outcomes));
  write();
  if (nghttp2_session_want_read(session) == 0 && nghttp2_session_want_write(session) == 0)
    fail(closed);
  if (failure_.empty()) return;
  std::ranges::move(std::exchange(outcomes_, {}), std::back_inserter(outcomes));
  for (const auto& [id, exchange] : std::exchange(exchanges_, {})) {
    outcomes.push_back({.ticket = exchange.ticket, .error = failure_});
  }
  spent_ = true;
}

}  // namespace gort::load
