#include "reply_writer.h"

#include <gort/internal/http_text.h>

#include <stdexcept>
#include <string>

#include "status.h"

namespace gort::http::detail {
namespace {

using namespace std::string_view_literals;

bool isServersOwn(std::string_view name) noexcept {
  return equalsIgnoreCase(name, "connection") || equalsIgnoreCase(name, "content-length") ||
         equalsIgnoreCase(name, "date") || equalsIgnoreCase(name, "transfer-encoding");
}

bool isFieldValue(std::string_view value) noexcept {
  return std::none_of(value.begin(), value.end(), [](char c) { return isControl(c) && c != '\t'; });
}

[[noreturn]] void rejectHeader(std::string_view name, std::string_view why) {
  throw std::invalid_argument("Response::header: \"" + printable(name) + "\" " + std::string(why));
}

}  // namespace

void ReplyWriter::begin(Terms terms) noexcept {
  terms_ = terms;
  state_ = State::kOpen;
  status_ = 200;
  cut_ = false;
  bodyBytes_ = 0;
  timing_.reset();
  owed_.reset();
  fields_.resize(0);
}

void ReplyWriter::end() {
  if (state_ == State::kOpen && owed_) write({});
  if (state_ == State::kOpen) send({});
  if (state_ == State::kStreaming) {
    if (sendsChunks()) output_.append("0\r\n\r\n");
    if (sendsBody() && owed_ > 0U) cut();
  }
  state_ = State::kDone;
  output_.unwatchPeer();
}

void ReplyWriter::fail(int status, std::string_view message) {
  if (state_ == State::kStreaming) cut();
  if (state_ == State::kDone) return;
  fields_.resize(0);
  setStatus(status);
  addHeader("Content-Type", "text/plain; charset=utf-8");
  addHeader("X-Content-Type-Options", "nosniff");
  if (status == 503) addHeader("Retry-After", "1");
  send(printable(message) + '\n');
}

void ReplyWriter::cut() noexcept {
  state_ = State::kDone;
  cut_ = true;
  closeConnection();
}

void ReplyWriter::describe(Access& access) const noexcept {
  access.status = status_;
  access.bytesSent = sendsBody() ? bodyBytes_ - std::min(bodyBytes_, output_.lost()) : 0;
  access.cut = cut_ || output_.failed();
}

void ReplyWriter::requireOpen(const char* call) const {
  if (state_ != State::kOpen) {
    throw std::logic_error(std::string("Response::") + call + ": the reply has already begun");
  }
}

void ReplyWriter::setStatus(int status) {
  requireOpen("status");
  if (status < 200 || status > 599) {
    throw std::invalid_argument("Response::status: " + std::to_string(status) +
                                " is not from 200 to 599");
  }
  status_ = status;
}

void ReplyWriter::addHeader(std::string_view name, std::string_view value) {
  requireOpen("header");
  if (!isToken(name)) rejectHeader(name, "is not a header name");
  if (isServersOwn(name)) rejectHeader(name, "is set by the server");
  if (!isFieldValue(value)) rejectHeader(name, "has a control character in its value");
  fields_.makeRoom(name.size() + value.size() + 4);  // all of the line, or none
  fields_.append(name);
  fields_.append(": "sv);
  fields_.append(value);
  fields_.append("\r\n"sv);
  // RFC 9110, section 7.8: this keeps a proxy from passing the offer on.
  if (equalsIgnoreCase(name, "upgrade")) fields_.append("Connection: Upgrade\r\n"sv);
}

void ReplyWriter::declareLength(std::uint64_t size) {
  requireOpen("contentLength");
  owed_ = size;
}

void ReplyWriter::inform(int status) {
  requireOpen("inform");
  if (status < 100 || status > 199 || status == 101) {
    throw std::invalid_argument("Response::inform: " + std::to_string(status) +
                                " is neither 100 nor from 102 to 199");
  }
  if (terms_.http10) return;
  writeStatusLine(status);
  writeFields();
  output_.flush();
}

void ReplyWriter::switchProtocols(std::string_view protocol) {
  requireOpen("upgrade");
  addHeader("Upgrade", protocol);
  state_ = State::kDone;
  status_ = 101;
  closeConnection();
  output_.countReply(status_);
  writeStatusLine(status_);
  writeFields();
  output_.flush();
}

void ReplyWriter::writeStatusLine(int status) {
  output_.append("HTTP/1.1 ");
  output_.appendNumber(status);
  output_.append(" ");
  output_.append(reasonPhrase(status));
}

void ReplyWriter::writeFields() {
  output_.append("\r\n");
  output_.append({fields_.data(), fields_.size()});
  output_.append("\r\n");
}

void ReplyWriter::writeHead(std::optional<std::uint64_t> length) {
  if (!terms_.quick) clock_.refresh();
  const bool endsAtClose = !length && terms_.http10 && sendsBody();
  if (endsAtClose || cutoff_.reached(terms_.surplus)) closeConnection();
  output_.countReply(status_);

  if (status_ == 200) {
    output_.append("HTTP/1.1 200 OK\r\nDate: ");
  } else {
    writeStatusLine(status_);
    output_.append("\r\nDate: ");
  }
  output_.append(clock_.date());
  if (status_ == 205) length = 0;
  if (statusHasLength() && length) {
    output_.append("\r\nContent-Length: ");
    output_.appendNumber(*length);
  } else if (statusHasLength() && !terms_.http10) {
    output_.append("\r\nTransfer-Encoding: chunked");
  }
  if (!terms_.keepAlive) {
    output_.append("\r\nConnection: close");
  } else if (terms_.http10) {
    output_.append("\r\nConnection: keep-alive");
  }
  if (const std::string_view timing = timing_ ? timing_->value() : ""; !timing.empty()) {
    output_.append("\r\nServer-Timing: ");
    output_.append(timing);
  }
  writeFields();
}

void ReplyWriter::send(std::string_view body) {
  requireOpen("send");
  state_ = State::kDone;
  bodyBytes_ = body.size();
  writeHead(body.size());
  if (sendsBody()) output_.append(body);
  if (!terms_.quick) output_.flush();
}

void ReplyWriter::sendFile(int file, std::uint64_t offset, std::uint64_t count) {
  requireOpen("sendFile");
  state_ = State::kDone;
  bodyBytes_ = count;
  writeHead(count);
  output_.sendFile(file, offset, sendsBody() ? count : 0);
}

bool ReplyWriter::write(std::string_view part) {
  if (owed_ && part.size() > *owed_) {
    throw std::logic_error("Response::write: more bytes than contentLength() has declared");
  }
  if (state_ != State::kStreaming) {
    requireOpen("write");
    state_ = State::kStreaming;
    terms_.quick = false;
    writeHead(owed_);
  }
  bodyBytes_ += part.size();
  if (owed_) *owed_ -= part.size();
  if (sendsBody() && !sendsChunks()) {
    output_.append(part);
  } else if (sendsBody() && !part.empty()) {  // an empty chunk would end the body
    output_.appendNumber(part.size(), 16);
    output_.append("\r\n");
    output_.append(part);
    output_.append("\r\n");
  }
  output_.flush();
  return sendsBody() && !output_.failed();
}

const std::atomic<bool>& ReplyWriter::watchClient() {
  // Whatever its status will be, a reply starts with the H of HTTP. Any chunk's size may start
  // with a zero.
  if (state_ == State::kOpen) return output_.watchPeer({'H'});
  if (state_ == State::kStreaming && sendsChunks()) return output_.watchPeer({'0', true});
  return output_.watchPeer({});
}

bool ReplyWriter::sleep(const Deadline& until) {
  terms_.quick = false;
  if (!watchClient() && output_.sleep(until)) return true;
  if (state_ == State::kStreaming && watchClient()) cut_ = true;  // though no write has failed
  return false;
}

}  // namespace gort::http::detail
