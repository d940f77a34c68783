#include "reply.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <cstring>
#include <stdexcept>
#include <string>

namespace gort::http::detail {
namespace {

using namespace std::string_view_literals;

class Nowhere final : public ReplySink {
  void invite() override {}
  void inform(int, Fields) override {}
  std::string_view switchProtocols(Fields) override { return {}; }
  void begin(const ReplyHead&) override {}
  void write(std::string_view, bool) override {}
  void writeFile(int, std::uint64_t, std::uint64_t) override {}
  void end(Fields, bool) override {}
  void cut() noexcept override {}
  void flush() override {}
  void closeConnection() noexcept override {}
  void hangUp() override {}
  void writeBy(Clock::time_point) noexcept override {}
  const std::atomic<bool>& watchClient() override { return gone_; }
  Result<> awaitGone(const Deadline&) override { return {}; }
  bool failed() const noexcept override { return true; }
  std::uint64_t lost() const noexcept override { return 0; }

  const std::atomic<bool> gone_{true};
};

bool isServersOwn(std::string_view name) noexcept {
  return equalsIgnoreCase(name, "connection") || equalsIgnoreCase(name, "content-length") ||
         equalsIgnoreCase(name, "date") || equalsIgnoreCase(name, "transfer-encoding");
}

bool describesBody(std::string_view name, std::string_view value, int status) noexcept {
  constexpr std::string_view kNames[] = {"content-digest",
                                         "content-disposition",
                                         "content-encoding",
                                         "content-language",
                                         "content-location",
                                         "content-md5",
                                         "content-type",
                                         "digest",
                                         "etag",
                                         "expires",
                                         "last-modified",
                                         "repr-digest",
                                         "trailer"};
  if (equalsIgnoreCase(name, "content-range")) return status != 416;
  if (equalsIgnoreCase(name, "cache-control")) return !listsOption(trimmed(value), "no-store");
  return std::ranges::any_of(kNames, [&](auto each) { return equalsIgnoreCase(name, each); });
}

[[noreturn]] void rejectField(const char* call, std::string_view name, const char* why) {
  throw std::invalid_argument(std::string("Response::") + call + ": \"" + printable(name) + "\" " +
                              why);
}

void addField(const char* call, auto& fields, std::string_view name, std::string_view value) {
  if (!isToken(name)) rejectField(call, name, "is not a header name");
  if (isServersOwn(name)) rejectField(call, name, "is set by the server");
  if (!isFieldValue(value)) rejectField(call, name, "has a control character in its value");
  appendField(fields, name, value);
}

}  // namespace

ReplySink& Reply::nowhere() noexcept {
  static constinit Nowhere sink;
  return sink;
}

void Reply::mute() noexcept { sink_ = &nowhere(); }

void Reply::describe(Access& access) const noexcept {
  access.status = status_;
  access.bytesSent = sendsBody() ? bodyBytes_ - std::min(bodyBytes_, sink_->lost()) : 0;
  access.cut = isCut();
}

void Reply::requireOpen(const char* call) const {
  if (state_ != State::kOpen) {
    throw std::logic_error(std::string("Response::") + call + ": the reply has already begun");
  }
}

void Reply::setStatus(int status) {
  requireOpen("status");
  if (status < 200 || status > 599) {
    throw std::invalid_argument("Response::status: " + std::to_string(status) +
                                " is not from 200 to 599");
  }
  status_ = status;
}

void Reply::addHeader(std::string_view name, std::string_view value) {
  requireOpen("header");
  addField("header", fields_, name, value);
  // RFC 9110, section 7.8: this keeps a proxy from passing the offer on.
  if (equalsIgnoreCase(name, "upgrade")) fields_.append("Connection: Upgrade\r\n"sv);
}

void Reply::addTrailer(std::string_view name, std::string_view value) {
  if (state_ == State::kDone && !cut_)
    throw std::logic_error("Response::trailer: the reply has ended");
  if (sized_) throw std::logic_error("Response::trailer: the reply has begun with its length");
  addField("trailer", trailers_, name, value);
}

void Reply::declareLength(std::uint64_t size) {
  requireOpen("contentLength");
  owed_ = size;
}

void Reply::invite() {
  if (state_ != State::kOpen) return;
  sink_->invite();
  watchAgain();
}

void Reply::inform(int status) {
  requireOpen("inform");
  if (status < 100 || status > 199 || status == 101) {
    throw std::invalid_argument("Response::inform: " + std::to_string(status) +
                                " is neither 100 nor from 102 to 199");
  }
  sink_->inform(status, fields());
  watchAgain();
}

void Reply::claim() noexcept {
  if (shared_ && claimed_.exchange(true)) mute();
}

std::string_view Reply::switchProtocols(std::string_view protocol) {
  requireOpen("upgrade");
  addHeader("Upgrade", protocol);
  claim();
  state_ = State::kDone;
  status_ = 101;
  return sink_->switchProtocols(fields());
}

void Reply::begin(std::optional<std::uint64_t> length, State next) {
  claim();
  state_ = next;
  if (!trailers_.empty() && sendsBody()) length.reset();
  sized_ = length.has_value();
  TimingText timing;
  sink_->begin({.status = status_,
                .fields = fields(),
                .length = length,
                .hasBody = sendsBody(),
                .quick = quick_,
                .streamed = next == State::kStreaming,
                .timing = timed_ != nullptr ? formatServerTiming(*timed_, timing) : ""sv});
}

void Reply::send(std::string_view body) {
  requireOpen("send");
  bodyBytes_ = body.size();
  begin(body.size(), State::kDone);
  if (sendsBody()) sink_->write(body, false);
  sink_->end(trailers(), !quick_);
}

void Reply::sendFile(int file, std::uint64_t offset, std::uint64_t count) {
  requireOpen("sendFile");
  bodyBytes_ = count;
  begin(count, State::kDone);
  if (sendsBody()) sink_->writeFile(file, offset, count);
  sink_->end(trailers(), true);
}

bool Reply::write(std::string_view part) {
  if (owed_ && part.size() > *owed_) {
    throw std::logic_error("Response::write: more bytes than contentLength() has declared");
  }
  if (cut_) return false;
  if (state_ != State::kStreaming) {
    requireOpen("write");
    quick_ = false;
    begin(owed_, State::kStreaming);
  }
  bodyBytes_ += part.size();
  if (owed_) *owed_ -= part.size();
  sink_->write(sendsBody() ? part : ""sv, true);
  watchAgain();
  return sendsBody() && !sink_->failed();
}

const std::atomic<bool>& Reply::watchClient() { return sink_->watchClient(); }

void Reply::keepWatching() {
  watching_ = true;
  watchAgain();
}

void Reply::watchAgain() {
  if (watching_) sink_->watchClient();
}

void Reply::end() {
  if (state_ == State::kOpen && owed_) write({});
  if (state_ == State::kOpen) send({});
  if (state_ != State::kStreaming) return;
  if (sendsBody() && owed_ > 0U) return cut();
  state_ = State::kDone;
  sink_->end(trailers(), false);
}

void Reply::cut() noexcept {
  if (state_ == State::kDone) return;
  state_ = State::kDone;
  cut_ = true;
  sink_->cut();
}

bool Reply::startOver(int status, Fields kept) {
  if (state_ == State::kStreaming) cut();
  if (state_ == State::kDone) return false;
  status_ = status;
  owed_.reset();
  trailers_.resize(0);
  const char* handlers = kept.data() + std::min(handlerFrom_, kept.size());
  handlerFrom_ = 0;
  fields_.resize(0);
  fields_.makeRoom(kept.size());  // it has that already if they are its own
  while (!kept.empty()) {
    const std::string_view line = kept.substr(0, kept.find('\n') + 1);
    kept.remove_prefix(line.size());
    std::string_view value = line;
    if (const std::string_view name = takeUntil(value, ':'); describesBody(name, value, status))
      continue;
    std::memmove(fields_.end(), line.data(), line.size());
    fields_.resize(fields_.size() + line.size());
    if (line.data() < handlers) handlerFrom_ = fields_.size();
  }
  if (status == 503 && !hasHeader("Retry-After")) addHeader("Retry-After", "1");
  return true;
}

void Reply::sendText(std::string_view message) {
  addHeader("Content-Type", "text/plain; charset=utf-8");
  if (!hasHeader("X-Content-Type-Options")) addHeader("X-Content-Type-Options", "nosniff");
  send(printable(message) + '\n');
}

bool Reply::hasHeader(std::string_view name) const noexcept {
  for (Fields rest = fields(); !rest.empty();) {
    if (equalsIgnoreCase(firstItem(takeUntil(rest, '\n'), ':'), name)) return true;
  }
  return false;
}

}  // namespace gort::http::detail
