#include "http/harness.h"

#include <arpa/inet.h>
#include <gort/stats.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "http/client_tls.h"

namespace gort::http::test {
namespace {

constexpr std::chrono::seconds kPatience{30};
constexpr int kMostDescriptors = 256;

std::atomic<bool> serverSpeaksTls{false};

template <class T>
T checked(T result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// Of the end that getsockname or getpeername tells; 0 if the descriptor is no socket.
in_port_t portOf(int socket, decltype(::getsockname) ask) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ask(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return address.sin_port;
}

int otherEndOf(int socket) {
  const in_port_t port = portOf(socket, ::getsockname);
  int other = 0;
  await([&] {
    for (other = 0; other < kMostDescriptors; ++other) {
      if (portOf(other, ::getpeername) == port) return true;
    }
    return false;
  });
  return other;
}

/// A closed socket has none.
bool hasQueued(int socket, unsigned long queue) {
  int bytes = 0;
  ::ioctl(socket, queue, &bytes);
  return bytes > 0;
}

}  // namespace

std::optional<std::string> Reply::header(std::string_view name) const {
  const std::string prefix = "\r\n" + std::string(name) + ": ";
  const std::size_t at = head.find(prefix);
  if (at == std::string::npos) return std::nullopt;
  const std::size_t from = at + prefix.size();
  return head.substr(from, head.find("\r\n", from) - from);
}

Client::Client(std::uint16_t port) : socket_(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket")) {
  const timeval patience{.tv_sec = kPatience.count()};
  const int on = 1;
  ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  ::setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const int error = errno;
    close();
    throw std::system_error(error, std::generic_category(), "connect");
  }
}

Client::~Client() { close(); }

Client& Client::send(std::string_view bytes) {
  if (serverSpeaksTls && !plain_ && !tls_) {
    tls_ = std::make_unique<ClientTls>();
    tls_->open({});
    while (!tls_->established()) {
      sendRaw(tls_->seal({}));
      if (!fill()) throw std::runtime_error("closed during the handshake");
    }
    handshakeSegments_ = segmentsReceived();
  }
  // Sealing a large request all at once could keep the server waiting past its timeouts.
  const std::size_t step = tls_ ? std::size_t{64} << 10 : bytes.size();
  do {
    tls_ ? sendRaw(tls_->seal(bytes.substr(0, step))) : sendRaw(bytes);
    bytes.remove_prefix(std::min(step, bytes.size()));
  } while (!bytes.empty());
  return *this;
}

Client& Client::deliver(std::string_view bytes) {
  if (serversEnd_ < 0) serversEnd_ = otherEndOf(socket_);
  send(bytes);
  const auto giveUp = Clock::now() + kPatience;
  while (hasQueued(socket_, SIOCOUTQNSD) || hasQueued(serversEnd_, SIOCINQ)) {
    if (Clock::now() > giveUp) throw std::runtime_error("the server does not read");
    if (hasQueued(socket_, SIOCINQ)) fill();
    std::this_thread::sleep_for(std::chrono::microseconds(1));
  }
  return *this;
}

Client& Client::awaitArrival() {
  await([&] { return !hasQueued(socket_, SIOCOUTQ); });
  return *this;
}

void Client::awaitServersEnd() {
  constexpr int kEstablished = 1;
  const in_port_t port = portOf(socket_, ::getsockname);
  await([&] {
    for (int other = 0; other < kMostDescriptors; ++other) {
      tcp_info info{};
      socklen_t size = sizeof info;
      ::getsockopt(other, IPPROTO_TCP, TCP_INFO, &info, &size);
      if (info.tcpi_state == kEstablished && portOf(other, ::getpeername) == port) return false;
    }
    return true;
  });
}

bool Client::closedProperly() const { return !tls_ || tls_->sawClosingAlert(); }

void Client::sendRaw(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(checked(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), "send"));
  }
}

Client& Client::finishSending() {
  checked(::shutdown(socket_, SHUT_WR), "shutdown");
  return *this;
}

void Client::close() noexcept {
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
}

bool Client::fill() {
  std::array<char, 65536> bytes;
  const ssize_t size = checked(::recv(socket_, bytes.data(), bytes.size(), 0), "recv");
  const std::string_view received(bytes.data(), size);
  tls_ ? pending_ += tls_->open(received) : pending_ += received;
  return size > 0;
}

std::string Client::read(std::size_t size) {
  while (pending_.size() < size) {
    if (!fill()) throw std::runtime_error("closed early, after: " + pending_.substr(0, 200));
  }
  std::string bytes = pending_.substr(0, size);
  pending_.erase(0, size);
  return bytes;
}

std::string Client::readThrough(std::string_view end) {
  while (pending_.find(end) == std::string::npos) {
    if (!fill()) throw std::runtime_error("closed early, after: " + pending_.substr(0, 200));
  }
  return read(pending_.find(end) + end.size());
}

std::string Client::rest() {
  while (fill()) {
  }
  return std::exchange(pending_, {});
}

bool Client::readable() const {
  pollfd entry{.fd = socket_, .events = POLLIN};
  if (tls_ && tls_->hasPartOfARecord()) return true;
  return !pending_.empty() || checked(::poll(&entry, 1, 0), "poll") > 0;
}

std::uint32_t Client::segmentsReceived() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  checked(::getsockopt(socket_, IPPROTO_TCP, TCP_INFO, &info, &size), "getsockopt");
  return info.tcpi_data_segs_in - handshakeSegments_;
}

Reply Client::replyHead() {
  Reply reply{.head = readThrough("\r\n\r\n")};
  if (!reply.head.starts_with("HTTP/1.1 ")) throw std::runtime_error("no reply: " + reply.head);
  reply.status = std::stoi(reply.head.substr(9, 3));
  return reply;
}

Reply Client::reply() {
  Reply reply = replyHead();
  if (const auto length = reply.header("Content-Length")) {
    reply.body = read(std::stoull(*length));
  } else if (reply.header("Transfer-Encoding") == "chunked") {
    for (std::size_t size = 1; size > 0;) {
      size = std::stoull(readThrough("\r\n"), nullptr, 16);
      reply.body += read(size);
      while (size == 0 && readThrough("\r\n") != "\r\n") continue;  // trailers
      if (size > 0 && read(2) != "\r\n") throw std::runtime_error("a chunk does not end in CRLF");
    }
  } else if (reply.status >= 200) {
    reply.body = rest();
  }
  return reply;
}

Reply Client::get(const std::string& target) { return send(test::get(target)).reply(); }

std::string get(const std::string& target, const std::string& headerLines) {
  return "GET " + target + " HTTP/1.1\r\nHost: test\r\n" + headerLines + "\r\n";
}

std::string post(const std::string& target, const std::string& body,
                 const std::string& headerLines) {
  return "POST " + target + " HTTP/1.1\r\nHost: test\r\n" + headerLines +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

std::string noise(std::size_t size) {
  // A word at a time: unoptimised and under a sanitizer, this is most of a large test's time.
  std::string bytes(size + sizeof(std::uint64_t), '\0');
  std::uint64_t state = size;
  for (char *at = bytes.data(), *end = at + size; at < end; at += sizeof state) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const std::uint64_t word = state ^ (state >> 32);
    std::memcpy(at, &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

void awaitParked(const std::string& route, const std::string& reason) {
  await([&] {
    std::istringstream dump(dumpGoroutines());
    for (std::string line; std::getline(dump, line);) {
      if (line.find('[' + reason + ']') != line.npos && line.ends_with(", " + route)) return true;
    }
    return false;
  });
}

void await(const std::function<bool()>& condition) {
  const auto giveUp = Clock::now() + kPatience;
  while (!condition()) {
    if (Clock::now() > giveUp) throw std::runtime_error("the awaited condition never held");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Server& ServerTest::makeEmpty(ServerOptions options) {
  // On a busy machine, a test with many clients can take longer than the default to reach the last.
  if (options.headerTimeout == ServerOptions().headerTimeout) options.headerTimeout = 4 * kPatience;
  options.plainThreads = GetParam() == 0;
  serverSpeaksTls = GetParam() < 0;
  if (serverSpeaksTls) options.tls.emplace(GORT_TEST_PEM);
  options.onProblem = [this](const Problem& problem) {
    const std::lock_guard held(problemsLock_);
    problems_.emplace_back(problem.message);
  };
  server_ = std::make_unique<Server>(std::move(options));
  return *server_;
}

Server& ServerTest::make(ServerOptions options) {
  makeEmpty(std::move(options));
  server_->route("/echo",
                 [](const Request& request, Response& response) { response.send(request.body()); },
                 {.quick = true});
  return *server_;
}

void ServerTest::start() {
  if (!server_) make();
  net::Listener listener = net::listen("127.0.0.1:0").value();
  port_ = listener.address().port();
  thread_ =
      std::thread([this, listener = std::move(listener), count = std::abs(GetParam())]() mutable {
        const auto serve = [&] { server_->serve(std::move(listener)); };
        count == 0 ? serve() : run({.procs = count}, serve);
      });
}

void ServerTest::join() { thread_.join(); }

void ServerTest::TearDown() {
  if (!server_) return;
  server_->shutdown();
  if (thread_.joinable()) join();
  EXPECT_EQ(server_->stats().openConnections, 0U);
}

std::vector<std::string> ServerTest::problems() {
  const std::lock_guard held(problemsLock_);
  return problems_;
}

}  // namespace gort::http::test
