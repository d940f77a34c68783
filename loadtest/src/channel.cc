#include "channel.h"

#include <openssl/err.h>
#include <sys/socket.h>

#include <array>

namespace gort::load {
namespace {

constexpr std::size_t kRecord = SSL3_RT_MAX_PLAIN_LENGTH;

Channel::Moved movedBy(ssize_t result) {
  if (result >= 0) return {.bytes = static_cast<std::size_t>(result)};
  if (errno == EAGAIN) return {};
  return {.ended = true, .error = std::generic_category().message(errno)};
}

}  // namespace

Channel::Channel(Fd socket, const Tls* tls)
    : socket_(std::move(socket)), tls_(tls), established_(tls == nullptr) {
  if (tls != nullptr) ssl_ = tls->open(fd());
}

Channel::Moved Channel::explain(int result) {
  const int error = errno;
  const int kind = SSL_get_error(ssl_.get(), result);
  if (!established_) wantsRoom_ = kind == SSL_ERROR_WANT_WRITE;
  if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) return {};
  Moved end{.ended = true};
  if (kind == SSL_ERROR_SSL) end.error = Tls::explain(ssl_.get());
  if (kind == SSL_ERROR_SYSCALL && error != 0) end.error = std::generic_category().message(error);
  if (!established_ && end.error.empty()) end.error = "closed during the TLS handshake";
  ERR_clear_error();
  return end;
}

Channel::Moved Channel::shakeHands() {
  if (established_ || end_.ended) return end_;
  if (const int result = SSL_do_handshake(ssl_.get()); result != 1) return end_ = explain(result);
  end_.error = tls_->checkProtocol(ssl_.get());
  end_.ended = !end_.error.empty();
  established_ = wantsRoom_ = !end_.ended;
  return end_;
}

Channel::Moved Channel::read(std::span<char> into) {
  if (!ssl_) {
    const ssize_t size = ::recv(fd(), into.data(), into.size(), 0);
    return size == 0 ? Moved{.ended = true} : movedBy(size);
  }
  if (shakeHands().ended || !established_) return end_;
  // Whole records, so that none is left half taken where epoll cannot see it.
  std::size_t size = 0;
  while (into.size() - size >= kRecord) {
    const int result = SSL_read(ssl_.get(), &into[size], kRecord);
    if (result <= 0) {
      end_ = explain(result);
      break;
    }
    size += result;
  }
  return {size, end_.ended, end_.error};
}

Channel::Moved Channel::write(std::span<const std::string_view> parts) {
  if (!ssl_) {
    std::array<iovec, 3> pieces{};
    msghdr message{.msg_iov = pieces.data()};
    for (const std::string_view part : parts) {
      pieces.at(message.msg_iovlen++) = {const_cast<char*>(part.data()), part.size()};
    }
    return movedBy(::sendmsg(fd(), &message, MSG_NOSIGNAL));
  }
  if (shakeHands().ended || !established_) return end_;
  std::array<char, kRecord> record;
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.copy(record.data() + size, kRecord - size);
  const int result = SSL_write(ssl_.get(), record.data(), static_cast<int>(size));
  return result > 0 ? Moved{.bytes = static_cast<std::size_t>(result)} : explain(result);
}

}  // namespace gort::load
