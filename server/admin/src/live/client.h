// The dashboard's connections to the server that it watches.
#pragma once

#include <gort/internal/observed.h>
#include <llhttp.h>
#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ticker.h"

namespace gort::admin::live {

/// The observed server, as a client sees it.
struct Target {
  /// Nothing if it has no port for a client that is no proxy and has no certificate.
  static std::optional<Target> of(const http::detail::Observed& observed);

  net::Address address;
  std::shared_ptr<SSL_CTX> tls;  ///< Null for plain HTTP.
  /// How many connections the dashboard may open. The rest are for real clients.
  int connections = 0;
};

/// `headers` are whole lines.
std::string getRequest(std::string_view target, std::string_view headers = {});

/// Sends one request again and again, pipelined if need be. Never waits, and without TLS never
/// allocates. Any failure, a status other than 200 included, closes it.
class Client {
 public:
  Client() noexcept = default;
  virtual ~Client() { close(); }
  Client(const Client&) = delete;  // epoll and llhttp point at it
  Client& operator=(const Client&) = delete;

  /// Starts to connect. `request` must outlive the connection. The ticker will report `this`.
  void open(const Target& target, const Ticker& ticker, std::string_view request) noexcept;
  /// Resets the connection, so that the server drops the work at once.
  void close() noexcept;
  bool isOpen() const noexcept { return socket_ >= 0; }

  /// Sends the request once more, as soon as the connection takes it.
  void ask() noexcept;
  /// Call it when the socket is ready.
  void pump() noexcept;
  /// Whether it is open and has had a reply.
  bool isServed() const noexcept { return served_; }

 private:
  /// From pump(), with the reply's Server-Timing header. It must not use the connection.
  virtual void noteReply(std::string_view timing) noexcept = 0;

  static int onName(llhttp_t* parser, const char* bytes, std::size_t size) noexcept;
  static int onNameEnd(llhttp_t* parser) noexcept;
  static int onValue(llhttp_t* parser, const char* bytes, std::size_t size) noexcept;
  static int onReply(llhttp_t* parser) noexcept;
  void flush() noexcept;
  /// These return 0 if the socket is not ready or has been closed.
  std::size_t write(std::string_view bytes) noexcept;
  std::size_t read(std::span<char> into) noexcept;
  std::size_t outcome(long result) noexcept;

  int socket_ = -1;
  SSL* tls_ = nullptr;
  std::string_view request_;
  std::size_t unsentBytes_ = 0;
  http::detail::Few<char, 16> name_;  // of the header that is being read
  http::detail::Few<char, 448> timing_;
  bool inTiming_ = false;
  bool served_ = false;
  llhttp_t parser_{};
};

}  // namespace gort::admin::live
