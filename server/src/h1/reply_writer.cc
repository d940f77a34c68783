#include "h1/reply_writer.h"

#include <gort/internal/http_status.h>

namespace gort::http::detail::h1 {

void ReplyWriter::start(const Message& message) noexcept {
  http10_ = message.isHttp10();
  keepAlive_ = message.keepAlive;
  invited_ = begun_ = chunked_ = false;
}

void ReplyWriter::invite() {
  if (body_.awaitsInvitation()) inform(100, {});
}

void ReplyWriter::inform(int status, Fields fields) {
  if (http10_) return;
  if (status == 100) invited_ = true, body_.noteInvited();
  writeStatusLine(status);
  writeFields(fields);
  output_.flush();
}

std::string_view ReplyWriter::switchProtocols(Fields fields) {
  // RFC 9110 wants it before a 101, even if the body has come.
  if (parser_.expectsContinue() && !invited_) inform(100, {});
  begun_ = true;
  closeConnection();
  output_.countReply(101);
  writeStatusLine(101);
  writeFields(fields);
  output_.flush();
  account_.noteLastByte(failed());
  return parser_.surplus();
}

void ReplyWriter::writeStatusLine(int status) {
  output_.append("HTTP/1.1 ");
  output_.appendNumber(status);
  output_.append(" ");
  output_.append(reasonPhrase(status));
}

void ReplyWriter::writeFields(Fields fields) {
  output_.append("\r\n");
  output_.append(fields);
  output_.append("\r\n");
}

bool ReplyWriter::mustBeLast(const ReplyHead& head) noexcept {
  if (!head.length && http10_ && head.hasBody) return true;  // only the close can end it
  // One that has not been invited may or may not send its body.
  if (body_.awaitsInvitation() || (!head.streamed && !body_.isDrainable())) return true;
  return cutoff_.stopping() && (!body_.arrived() || cutoff_.reached(parser_.surplus().size()));
}

void ReplyWriter::begin(const ReplyHead& head) {
  if (!head.quick) clock_.refresh();
  if (mustBeLast(head)) closeConnection();
  begun_ = true;
  chunked_ = !head.length && head.hasBody && !http10_;
  output_.countReply(head.status);

  if (head.status == 200) {
    output_.append("HTTP/1.1 200 OK\r\nDate: ");
  } else {
    writeStatusLine(head.status);
    output_.append("\r\nDate: ");
  }
  output_.append(clock_.date());
  if (head.status == 205) {
    output_.append("\r\nContent-Length: 0");
  } else if (head.status != 204 && head.status != 304) {
    if (head.length) {
      output_.append("\r\nContent-Length: ");
      output_.appendNumber(*head.length);
    } else if (!http10_) {
      output_.append("\r\nTransfer-Encoding: chunked");
    }
  }
  if (!keepAlive_) {
    output_.append("\r\nConnection: close");
  } else if (http10_) {
    output_.append("\r\nConnection: keep-alive");
  }
  if (!head.timing.empty()) {
    output_.append("\r\nServer-Timing: ");
    output_.append(head.timing);
  }
  writeFields(head.fields);
}

void ReplyWriter::writeChunkSize(std::uint64_t size) {
  output_.appendNumber(size, 16);
  output_.append("\r\n");
}

void ReplyWriter::write(std::string_view part, bool flush) {
  if (!chunked_) {
    output_.append(part);
  } else if (!part.empty()) {  // an empty chunk would end the body
    writeChunkSize(part.size());
    output_.append(part, "\r\n");
  }
  if (flush) output_.flush();
}

void ReplyWriter::writeFile(int file, std::uint64_t offset, std::uint64_t count) {
  if (count == 0) return;
  if (chunked_) writeChunkSize(count);
  output_.sendFile(file, offset, count);
  if (chunked_) output_.append("\r\n");
}

void ReplyWriter::end(Fields trailers, bool flush) {
  if (std::exchange(chunked_, false)) {
    output_.append("0");
    writeFields(trailers);
  }
  if (!flush) return;
  output_.flush();
  account_.noteLastByte(failed());
}

void ReplyWriter::hangUp() {
  output_.finish();
  account_.noteLastByte(failed());
}

const std::atomic<bool>& ReplyWriter::watchClient() {
  // Whatever its status will be, a reply starts with the H of HTTP. Any chunk's size may start
  // with a zero.
  if (!begun_) return output_.watchPeer({'H'});
  return output_.watchPeer(chunked_ ? Output::Probe{'0', true} : Output::Probe{});
}

}  // namespace gort::http::detail::h1
