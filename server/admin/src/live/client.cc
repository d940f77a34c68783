#include "client.h"

#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <utility>

namespace gort::admin::live {
namespace {

net::Address reachable(const net::Address& bound) {
  if (bound.host() != "0.0.0.0" && bound.host() != "::") return bound;
  const sockaddr_in loopback{AF_INET, htons(bound.port()), {htonl(INADDR_LOOPBACK)}};
  return net::Address(reinterpret_cast<const sockaddr&>(loopback));
}

/// Each connection has both of its ends in this process.
int connectionBudget(std::size_t maxConnections) noexcept {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return static_cast<int>(
      std::min<std::size_t>({maxConnections / 2, descriptors.rlim_cur / 3, 1'000'000}));
}

}  // namespace

std::optional<Target> Target::of(const http::detail::Observed& observed) {
  for (const auto& [address, port] : observed.ports()) {
    if (address.isUnix() || port.proxyProtocol || (port.tls && port.tls->checksClients())) continue;
    Target target{.address = reachable(address),
                  .connections = connectionBudget(observed.options().maxConnections)};
    if (!port.tls) return target;
    // The certificate goes unchecked: the peer is this process, and it is told nothing secret.
    target.tls.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    if (!target.tls) throw std::bad_alloc();
    SSL_CTX_set_mode(target.tls.get(), SSL_MODE_RELEASE_BUFFERS);
    return target;
  }
  return std::nullopt;
}

std::string getRequest(std::string_view target, std::string_view headers) {
  return "GET " + std::string(target) + " HTTP/1.1\r\nHost: localhost\r\n" + std::string(headers) +
         "User-Agent: gort-dashboard\r\n\r\n";
}

void Client::open(const Target& target, const Ticker& ticker, std::string_view request) noexcept {
  static constexpr llhttp_settings_t kHooks{.on_header_field = onName,
                                            .on_header_value = onValue,
                                            .on_message_complete = onReply,
                                            .on_header_field_complete = onNameEnd};
  llhttp_init(&parser_, HTTP_RESPONSE, &kHooks);
  parser_.data = this;
  request_ = request;
  name_.clear();
  timing_.clear();

  const sockaddr& address = target.address.native();
  socket_ = ::socket(address.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (socket_ < 0) return;
  const int on = 1;
  const linger reset{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket_, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  const bool started =
      ::connect(socket_, &address, target.address.nativeSize()) == 0 || errno == EINPROGRESS;
  if (!started || !ticker.watch(socket_, this)) return close();
  if (!target.tls) return;
  tls_ = SSL_new(target.tls.get());
  if (tls_ == nullptr || SSL_set_fd(tls_, socket_) != 1) return close();
  SSL_set_connect_state(tls_);  // the first write shakes hands
}

void Client::close() noexcept {
  SSL_free(std::exchange(tls_, nullptr));
  if (isOpen()) ::close(std::exchange(socket_, -1));
  unsentBytes_ = 0;
  served_ = false;
}

void Client::ask() noexcept {
  if (!isOpen()) return;
  unsentBytes_ += request_.size();
  flush();
}

void Client::pump() noexcept {
  std::array<char, 4096> buffer;
  // Reading comes first, since it may end the handshake that a write waits for.
  while (const std::size_t size = isOpen() ? read(buffer) : 0) {
    if (llhttp_execute(&parser_, buffer.data(), size) != HPE_OK) close();
  }
  flush();
}

int Client::onName(llhttp_t* parser, const char* bytes, std::size_t size) noexcept {
  for (const char c : std::span(bytes, size)) static_cast<Client*>(parser->data)->name_.add(c);
  return HPE_OK;
}

int Client::onNameEnd(llhttp_t* parser) noexcept {
  auto& self = *static_cast<Client*>(parser->data);
  // The server's own comes before any that the handler sets.
  self.inTiming_ = self.name_.text() == "Server-Timing" && self.timing_.text().empty();
  self.name_.clear();
  return HPE_OK;
}

int Client::onValue(llhttp_t* parser, const char* bytes, std::size_t size) noexcept {
  auto& self = *static_cast<Client*>(parser->data);
  for (const char c : std::span(bytes, self.inTiming_ ? size : 0)) self.timing_.add(c);
  return HPE_OK;
}

int Client::onReply(llhttp_t* parser) noexcept {
  if (parser->status_code != 200) return HPE_USER;
  auto& self = *static_cast<Client*>(parser->data);
  self.served_ = true;
  self.noteReply(self.timing_.text());
  self.timing_.clear();
  return HPE_OK;
}

void Client::flush() noexcept {
  while (unsentBytes_ > 0) {
    const std::size_t rest = (unsentBytes_ - 1) % request_.size() + 1;
    const std::size_t written = write(request_.substr(request_.size() - rest));
    if (written == 0) return;
    unsentBytes_ -= written;
  }
}

std::size_t Client::write(std::string_view bytes) noexcept {
  return outcome(tls_ != nullptr ? SSL_write(tls_, bytes.data(), static_cast<int>(bytes.size()))
                                 : ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

std::size_t Client::read(std::span<char> into) noexcept {
  return outcome(tls_ != nullptr ? SSL_read(tls_, into.data(), static_cast<int>(into.size()))
                                 : ::recv(socket_, into.data(), into.size(), 0));
}

std::size_t Client::outcome(long result) noexcept {
  if (result > 0) return result;
  if (tls_ == nullptr) {
    if (result == 0 || errno != EAGAIN) close();
    return 0;
  }
  const int error = SSL_get_error(tls_, static_cast<int>(result));
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
    ERR_clear_error();  // or this thread's next connection would be blamed
    close();
  }
  return 0;
}

}  // namespace gort::admin::live
