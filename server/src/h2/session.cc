#include "h2/session.h"

#include <new>

#include "h2/callbacks.h"

namespace gort::http::detail::h2 {
namespace {

constexpr std::size_t kFrame = std::size_t{16} << 10;
constexpr std::size_t kLargestReplyHead = std::size_t{16} << 20;

}  // namespace

Session::Session(ServerState& server)
    : server_(server),
      maxHeader_(server.options.maxHeader),
      frames_(nullptr, nghttp2_session_del),
      head_(maxHeader_) {
  nghttp2_option* made = nullptr;
  if (Callbacks::table() == nullptr || nghttp2_option_new(&made) != 0) throw std::bad_alloc();
  const std::unique_ptr<nghttp2_option, decltype(&nghttp2_option_del)> options(made,
                                                                               nghttp2_option_del);
  nghttp2_option_set_no_auto_window_update(made, 1);
  nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(made, 1);  // we trim them
  nghttp2_option_set_max_continuations(made, mostDecoded() / kFrame + 1);
  nghttp2_option_set_max_send_header_block_length(made, kLargestReplyHead);
  // Its own limit counts only the client's resets, and leaves the connection open.
  nghttp2_option_set_stream_reset_rate_limit(made, UINT32_MAX, UINT32_MAX);

  nghttp2_session* frames = nullptr;
  nghttp2_mem memory = heap_.forNghttp2();
  if (nghttp2_session_server_new3(&frames, Callbacks::table(), this, made, &memory) != 0) {
    throw std::bad_alloc();
  }
  frames_.reset(frames);
  const nghttp2_settings_entry settings[] = {
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMostStreams},
      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE,
       static_cast<std::uint32_t>(std::min<std::size_t>(maxHeader_, UINT32_MAX))},
      {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}};
  static_assert(kFirstWindow == NGHTTP2_INITIAL_WINDOW_SIZE);
  check(nghttp2_submit_settings(frames, NGHTTP2_FLAG_NONE, settings, std::size(settings)));
  check(nghttp2_session_set_local_window_size(frames, NGHTTP2_FLAG_NONE, 0, kConnectionWindow));
}

Session::~Session() {
  end();
  noteSent(takeEnding(), 0);
}

// Other failures concern a stream that has closed meanwhile.
void Session::check(long result) noexcept {
  if (nghttp2_is_fatal(static_cast<int>(std::min(result, 0L))) != 0) broken_ = over_ = true;
}

void Session::setFault(std::string_view cause) noexcept {
  if (fault_.empty()) fault_.resize(cause.copy(fault_.data(), fault_.room()));
}

void Session::countReset() noexcept {
  if (resets_.spend(readAt_)) return;
  verdict_ = NGHTTP2_ENHANCE_YOUR_CALM;
  setFault("too many streams have been reset");
}

void Session::receive(std::string_view bytes, const Arrival& arrival,
                      Clock::time_point now) noexcept {
  if (over_) return;
  arrival_ = arrival;
  readAt_ = now;
  const ssize_t result = nghttp2_session_mem_recv(
      frames_.get(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  check(result);
  if (result < 0) {
    const bool ours = result == NGHTTP2_ERR_NOMEM || result == NGHTTP2_ERR_CALLBACK_FAILURE;
    setFault(ours ? "out of memory" : nghttp2_strerror(static_cast<int>(result)));
    return;
  }
  pack();
  if (nghttp2_session_get_outbound_queue_size(frames_.get()) > kMostQueuedFrames) {
    refuse(NGHTTP2_ENHANCE_YOUR_CALM, "the client does not read the frames that it asks for");
  }
  if (verdict_ != NGHTTP2_NO_ERROR) refuse(verdict_, {});
}

void Session::pack() noexcept {
  while (!broken_ && !output_.full()) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(frames_.get(), &bytes);
    check(size);
    if (size <= 0) return;
    try {
      output_.append({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
    } catch (const std::bad_alloc&) {
      check(NGHTTP2_ERR_NOMEM);
    }
  }
}

bool Session::isOver() const noexcept {
  return over_ || (nghttp2_session_want_read(frames_.get()) == 0 &&
                   nghttp2_session_want_write(frames_.get()) == 0);
}

void Session::refuse(nghttp2_error_code code, std::string_view cause) noexcept {
  if (std::exchange(over_, true)) return;
  setFault(cause);
  check(nghttp2_submit_goaway(frames_.get(), NGHTTP2_FLAG_NONE,
                              nghttp2_session_get_last_proc_stream_id(frames_.get()), code,
                              reinterpret_cast<const std::uint8_t*>(fault_.data()), fault_.size()));
  pack();
}

void Session::end() noexcept {
  broken_ = over_ = true;
  if (opening_ != nullptr) destroy(*opening_);
  while (Stream* stream = waiting_.front()) destroy(*stream);
  for (Stream* each = started_.front(); each != nullptr; each = each->links.next) each->close();
}

void Session::warnOfGoAway() noexcept {
  if (over_) return;
  check(nghttp2_submit_shutdown_notice(frames_.get()));
  warningSeen_ = false;
}

void Session::goAway() noexcept {
  if (over_) return;
  lastTaken_ = nghttp2_session_get_last_proc_stream_id(frames_.get());
  check(nghttp2_submit_goaway(frames_.get(), NGHTTP2_FLAG_NONE, lastTaken_, NGHTTP2_NO_ERROR,
                              nullptr, 0));
}

bool Session::hasHadRequest() const noexcept {
  return nghttp2_session_get_last_proc_stream_id(frames_.get()) > 0;
}

Stream& Session::start() noexcept {
  Stream& stream = *waiting_.popFront();
  stream.started = true;
  started_.pushBack(stream);
  return stream;
}

void Session::release(Stream& stream) noexcept {
  // RFC 9113, section 8.1: this tells the client that the rest of its request is not wanted.
  reset(stream, stream.replied ? NGHTTP2_NO_ERROR : NGHTTP2_INTERNAL_ERROR);
  destroy(stream);
}

void Session::refuseWaiting() noexcept {
  while (Stream* stream = waiting_.front()) {
    reset(*stream, NGHTTP2_REFUSED_STREAM);
    destroy(*stream);
  }
}

void Session::destroy(Stream& stream) noexcept {
  if (!stream.closed) nghttp2_session_set_stream_user_data(frames_.get(), stream.id, nullptr);
  if (&stream == opening_) {
    opening_ = nullptr;
  } else {
    (stream.started ? started_ : waiting_).remove(stream);
  }
  if (stream.wide) --wideStreams_;
  if (!stream.ending) return dispose(stream);
  stream.released = true;
  stream.head.reset();
  stream.body.reset();
  stream.trailers.reset();
}

void Session::noteSent(Stream* ending, Nanos at) noexcept {
  while (ending != nullptr) {
    Stream& stream = *std::exchange(ending, ending->nextEnding);
    stream.ending = false;
    stream.sentAt = at;
    if (stream.released) dispose(stream);
  }
}

void Session::dispose(Stream& stream) noexcept {
  stream.account.close(stream.sentAt);
  stream.~Stream();
  heap_.free(&stream);
}

void Session::sendHead(Stream& stream, std::span<const nghttp2_nv> fields, bool hasBody) noexcept {
  static constexpr nghttp2_data_provider kFromUnsent{.read_callback = Callbacks::measureData};
  if (stream.closed || broken_) return;
  check(nghttp2_submit_response(frames_.get(), stream.id, fields.data(), fields.size(),
                                hasBody ? &kFromUnsent : nullptr));
}

void Session::sendInterim(Stream& stream, std::span<const nghttp2_nv> fields) noexcept {
  if (stream.closed || broken_) return;
  stream.informing = true;
  check(nghttp2_submit_headers(frames_.get(), NGHTTP2_FLAG_NONE, stream.id, nullptr, fields.data(),
                               fields.size(), nullptr));
}

void Session::sendMore(Stream& stream) noexcept {
  if (stream.closed || broken_ || !std::exchange(stream.deferred, false)) return;
  check(nghttp2_session_resume_data(frames_.get(), stream.id));
}

void Session::reset(Stream& stream, nghttp2_error_code code) noexcept {
  if (stream.closed) return;
  nghttp2_session_set_stream_user_data(frames_.get(), stream.id, nullptr);
  stream.close();
  if (!broken_) check(nghttp2_submit_rst_stream(frames_.get(), NGHTTP2_FLAG_NONE, stream.id, code));
}

void Session::consume(Stream& stream, std::size_t bytes) noexcept {
  if (stream.closed || stream.arrived || broken_) return;
  check(nghttp2_session_consume_stream(frames_.get(), stream.id, bytes));
}

bool Session::widen(Stream& stream, std::size_t window) noexcept {
  if (stream.closed || broken_ || wideStreams_ == kMostWideStreams) return false;
  ++wideStreams_;
  stream.wide = true;
  check(nghttp2_session_set_local_window_size(frames_.get(), NGHTTP2_FLAG_NONE, stream.id,
                                              static_cast<std::int32_t>(window)));
  return true;
}

void Session::dropBody(Stream& stream) noexcept {
  stream.bodyStatus = 400;
  consume(stream, stream.body.size() - stream.bodyTaken);
  narrow(stream);
}

void Session::ping() noexcept {
  constexpr std::uint8_t kNotTheWarnings[8] = {1};
  if (!over_) check(nghttp2_submit_ping(frames_.get(), NGHTTP2_FLAG_NONE, kNotTheWarnings));
}

void Session::narrow(Stream& stream) noexcept {
  if (std::exchange(stream.wide, false)) --wideStreams_;
  stream.body.reset();
}

}  // namespace gort::http::detail::h2
