// The dashboard's connections to the server that it watches.
#pragma once

#include <gort/handlers/routes.h>
#include <llhttp.h>
#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ticker.h"

namespace gort::handlers::live {

/// The observed server, as a client sees it.
struct Target {
  /// `settings.address` must be set. Throws: std::bad_alloc.
  explicit Target(const AdminSettings& settings);

  net::Address address;
  std::shared_ptr<SSL_CTX> tls;  ///< Null for plain HTTP.
  /// How many connections the dashboard may open. The rest are for real clients.
  int connections = 0;
};

std::string getRequest(std::string_view target);

/// Sends one request again and again, pipelined if need be. Never waits, and without TLS never
/// allocates. Any failure, a status other than 200 included, closes it.
class Client {
 public:
  Client() noexcept = default;
  ~Client() { close(); }
  Client(const Client&) = delete;  // epoll and llhttp point at it
  Client& operator=(const Client&) = delete;

  /// Starts to connect. `request` must outlive the connection. The ticker will report `this`.
  void open(const Target& target, const Ticker& ticker, std::string_view request) noexcept;
  /// Resets the connection, so that the server drops the work at once.
  void close() noexcept;
  bool isOpen() const noexcept { return socket_ >= 0; }

  /// Sends the request once more, as soon as the connection takes it.
  void ask() noexcept;
  /// Call it when the socket is ready. Returns how many replies have come.
  int pump() noexcept;
  /// Whether it is open and has had a reply.
  bool isServed() const noexcept { return served_; }

 private:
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
  int replies_ = 0;
  bool served_ = false;
  llhttp_t parser_{};
};

}  // namespace gort::handlers::live
