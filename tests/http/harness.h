// A server on loopback, and a client that shares no code with it.
#pragma once

#include <gort/http.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace gort::http::test {

struct Reply {
  int status = 0;
  std::string head;
  std::string body;

  /// By the name exactly as it was sent.
  std::optional<std::string> header(std::string_view name) const;
};

class ClientTls;

/// A blocking socket. A call that fails, or makes no progress for 30 seconds, throws. If the test's
/// server speaks TLS, the first send() makes the handshake.
class Client {
 public:
  explicit Client(std::uint16_t port);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// For another server than the test's.
  Client& withoutTls() noexcept { return plain_ = true, *this; }
  Client& send(std::string_view bytes);
  /// Returns once the server, which must be in this process, has read the bytes or closed. So they
  /// share no read with those that follow. Takes in replies meanwhile.
  Client& deliver(std::string_view bytes);
  Client& finishSending();
  void close() noexcept;

  Reply reply();
  /// For a reply that has no body whatever its headers say.
  Reply replyHead();
  Reply get(const std::string& target);

  std::string read(std::size_t size);
  /// Everything up to the server's orderly close.
  std::string rest();
  /// After rest(): whether TLS, if any, has ended with its alert.
  bool closedProperly() const;
  /// Whether a read would return without waiting.
  bool readable() const;
  /// TCP segments with data that have arrived so far, but for a handshake's.
  std::uint32_t segmentsReceived() const;
  /// Returns once the server's kernel has all that was sent.
  Client& awaitArrival();
  /// Returns once the server, which must be in this process, has shut down or closed its end.
  void awaitServersEnd();

 private:
  void sendRaw(std::string_view bytes);
  bool fill();
  std::string readThrough(std::string_view end);

  int socket_;
  int serversEnd_ = -1;
  bool plain_ = false;
  std::unique_ptr<ClientTls> tls_;
  std::uint32_t handshakeSegments_ = 0;
  std::string pending_;
};

std::string get(const std::string& target, const std::string& headerLines = "");
std::string post(const std::string& target, const std::string& body,
                 const std::string& headerLines = "");

/// Bytes of every value in no repeating order.
std::string noise(std::size_t size);

/// Polls until the condition holds; throws after 30 seconds.
void await(const std::function<bool()>& condition);

/// Until a handler of that route is parked for that reason. Unlike a snapshot's counts, this is
/// seen with the world stopped.
void awaitParked(const std::string& route, const std::string& reason);

/// As a ServerTest's parameter: two Ps, and TLS.
inline constexpr int kOverTls = -2;
inline constexpr int kOverTlsOnOneP = -1;

/// Runs a server at the parameter's number of Ps; 0 means on plain threads.
class ServerTest : public testing::TestWithParam<int> {
 protected:
  /// Makes the server, with /echo. Add routes to it, then start().
  Server& make(ServerOptions options = {});
  Server& makeEmpty(ServerOptions options = {});
  void start();
  /// Blocks until serve() has returned.
  void join();
  void TearDown() override;

  Server& server() { return *server_; }
  std::uint16_t port() const { return port_; }
  std::vector<std::string> problems();

 private:
  std::unique_ptr<Server> server_;
  std::uint16_t port_ = 0;
  std::thread thread_;
  std::mutex problemsLock_;
  std::vector<std::string> problems_;
};

inline std::string procsName(const testing::TestParamInfo<int>& info) {
  if (info.param < 0) return "Tls";
  return info.param == 0 ? "Threads" : "Procs" + std::to_string(info.param);
}

}  // namespace gort::http::test
