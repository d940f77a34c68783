#include "connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace peer {
namespace {

constexpr std::size_t kMaxTarget = std::size_t{64} << 10;
constexpr std::size_t kMaxBody = std::size_t{64} << 20;

int appendUpTo(std::size_t limit, std::string& text, const char* at, std::size_t size) {
  if (text.size() + size > limit) return HPE_USER;
  text.append(at, size);
  return HPE_OK;
}

Connection& owner(llhttp_t* parser) { return *static_cast<Connection*>(parser->data); }

}  // namespace

Connection::Connection(int fd, const Routes& routes, Hangups& hangups)
    : fd_(fd), routes_(routes), hangups_(hangups) {
  llhttp_init(&parser_, HTTP_REQUEST, &callbacks());
  parser_.data = this;
}

Connection::~Connection() { ::close(fd_); }

const llhttp_settings_t& Connection::callbacks() {
  static const llhttp_settings_t kCallbacks = [] {
    llhttp_settings_t settings{};
    settings.on_url = [](llhttp_t* parser, const char* at, std::size_t size) {
      return appendUpTo(kMaxTarget, owner(parser).target_, at, size);
    };
    settings.on_body = [](llhttp_t* parser, const char* at, std::size_t size) {
      return appendUpTo(kMaxBody, owner(parser).body_, at, size);
    };
    settings.on_message_complete = [](llhttp_t* parser) -> int {
      return owner(parser).respond() ? HPE_OK : HPE_PAUSED;
    };
    return settings;
  }();
  return kCallbacks;
}

void Connection::serve() {
  const Hangups::Ticket ticket = hangups_.watch(fd_, lost_);
  std::array<char, 16384> input;  // not cleared, which would touch every page
  llhttp_errno_t status = HPE_OK;
  while (status == HPE_OK) {
    const ssize_t got = ::recv(fd_, input.data(), input.size(), 0);
    if (got <= 0) break;
    status = llhttp_execute(&parser_, input.data(), got);
  }
  if (status != HPE_OK && status != HPE_PAUSED && status != HPE_PAUSED_UPGRADE) {
    send({"400 Bad Request", "text/plain", "the request is malformed or too large\n"}, true);
  }
  hangups_.forget(ticket);
}

bool Connection::respond() {
  const std::optional<Reply> reply = routes_.answer(target_, std::exchange(body_, {}), lost_);
  target_.clear();
  const bool last = llhttp_should_keep_alive(&parser_) == 0 || parser_.http_minor == 0;
  return reply && send(*reply, last) && !last;
}

bool Connection::send(const Reply& reply, bool last) {
  output_.assign("HTTP/1.1 ").append(reply.status);
  output_.append("\r\nContent-Type: ").append(reply.type);
  output_.append("\r\nContent-Length: ").append(std::to_string(reply.body.size()));
  output_.append(last ? "\r\nConnection: close\r\n\r\n" : "\r\n\r\n");
  if (parser_.method != HTTP_HEAD) output_.append(reply.body);
  for (std::string_view left = output_; !left.empty();) {
    const ssize_t sent = ::send(fd_, left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    left.remove_prefix(sent);
  }
  return true;
}

}  // namespace peer
