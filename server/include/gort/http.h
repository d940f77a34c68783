// An HTTP/1.1 and HTTP/2 server. Each connection is a goroutine, and so is each stream that waits
// or computes, so a handler may do either for as long as it likes.
#pragma once

#include <gort/net.h>
#include <gort/runtime.h>
#include <gort/tls.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace gort::http {

namespace detail {
class Exchange;
class Observed;
class Reply;
class Reservation;
class Transport;
struct ServerState;
}  // namespace detail

struct Header {
  std::string_view name;
  std::string_view value;
};

struct Param {
  std::string name;
  std::string value;
};

/// Decodes a query or an application/x-www-form-urlencoded body, keeping the order and repeats.
/// Throws: Error 400 for a broken percent escape, or for more than 100,000 parameters.
std::vector<Param> parseForm(std::string_view text);

/// It and every view from it are valid until the handler, and the middleware around it, return.
class Request {
 public:
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  std::string_view method() const noexcept;
  /// As in the request line, with any byte beyond ASCII percent-encoded.
  std::string_view target() const noexcept;
  /// `HTTP/2.0`, `HTTP/1.1` or `HTTP/1.0`.
  std::string_view version() const noexcept;
  /// The host and port that the client asked for: from the target if that is a whole URL, else from
  /// the Host header. May be empty.
  std::string_view host() const noexcept;
  /// Percent-decoded once and not normalised: it starts with a slash and may hold any byte.
  std::string_view path() const noexcept;
  /// What the route's `{name}` or `{name...}` has matched, decoded once; empty if it has none such.
  /// It may hold any byte, slashes and `..` too, so check it before it becomes a file's name.
  std::string_view pathValue(std::string_view name) const noexcept;
  /// The path of the route's pattern, such as `/users/{id}`. Empty if no route has matched.
  std::string_view pattern() const noexcept;
  /// What follows the question mark, not decoded.
  std::string_view query() const noexcept;
  /// The decoded value of the first query parameter of that name.
  /// Throws: Error 400 if the value has a broken percent escape.
  std::optional<std::string> param(std::string_view name) const;
  /// All of them. Throws: as parseForm().
  std::vector<Param> params() const;

  /// The first field of that name in a body that is a form, URL-encoded or multipart. Of a file,
  /// its content. Waits and throws as body(), and Error 400 for a malformed form.
  std::optional<std::string> formValue(std::string_view name) const;
  /// The first of that name, without its quotes if it has any, and not decoded.
  std::optional<std::string_view> cookie(std::string_view name) const noexcept;

  /// In the order and letter case that they came in. Over HTTP/2 `host` is first, and the cookies
  /// are joined into one header at the end.
  std::span<const Header> headers() const noexcept;
  /// The first value under that name, in any letter case.
  std::optional<std::string_view> header(std::string_view name) const noexcept;

  /// The request line and the headers as text, up to and including the empty line.
  std::string_view head() const noexcept;

  /// The whole body, without chunk framing. In a middleware or a stream route the first call reads
  /// it, and then waits. In a stream route ServerOptions::maxBody bounds that too.
  /// Throws: Error if it is malformed, cut short or too large; std::logic_error after a read().
  std::string_view body() const;
  /// Reads the next bytes of the body, at least one; 0 means that it has ended whole. One goroutine
  /// may read while another writes the reply. Waits.
  /// Fails: as the deadline says, after which it can be called again. For good: bad_message for a
  /// body that is malformed or cut short, message_size over the limit, timed_out for a client below
  /// ServerOptions::minRate, connection_reset, and operation_canceled after the timeout. Unless the
  /// handler has replied, the client is then told the cause.
  Result<std::size_t> read(std::span<char> into, const Deadline& by = {}) const;
  /// Empty until the body has been read to its end.
  std::span<const Header> trailers() const noexcept;
  std::optional<std::string_view> trailer(std::string_view name) const noexcept;

  /// Stops when the timeout passes, the client goes or the request ends, even while the handler
  /// computes. It is a Deadline for any wait, and a case of select in onDeadline(). Over HTTP/1,
  /// while a body is unread, only a read notices that the client has gone, and so after an upgrade.
  /// Counts as a use of the Response. Waits.
  std::stop_token stopToken() const;

  /// Keeps a value until the request ends, for find(). This is how middleware passes one on.
  template <class T>
  std::decay_t<T>& attach(T&& value) const {
    auto kept = std::make_shared<std::decay_t<T>>(std::forward<T>(value));
    attachValue(typeid(std::decay_t<T>), kept);
    return *kept;
  }
  /// The latest that has been attached of that type, or null. Works from any goroutine.
  template <class T>
  T* find() const noexcept {
    return static_cast<T*>(findValue(typeid(T)));
  }

  /// A time at which the head had been read.
  Clock::time_point readAt() const noexcept;

  /// The client: the other end of the socket, or the one that its PROXY header has named.
  net::Address peer() const noexcept;
  /// The two ends of the socket.
  net::Address socketPeer() const noexcept;
  net::Address local() const noexcept;
  /// Whether it came over TLS, and then what the handshake has settled. The second waits.
  bool secure() const noexcept;
  std::optional<gort::tls::Details> tls() const;
  /// Whether the client asks to switch to that protocol, such as `websocket`, in any letter case.
  bool offersUpgrade(std::string_view protocol) const noexcept;

 private:
  friend class detail::Exchange;
  friend class detail::Reservation;
  Request(detail::Exchange& exchange, bool readsBody) noexcept
      : exchange_(exchange), readsBody_(readsBody) {}
  void attachValue(const std::type_info& type, std::shared_ptr<void> value) const;
  void* findValue(const std::type_info& type) const noexcept;

  detail::Exchange& exchange_;
  const bool readsBody_;  // not beside a handler that has timed out
};

/// A connection's bytes after Response::upgrade(), plain or through TLS. One goroutine may read
/// while another writes, until the handler returns; the connection then closes. The server's
/// timeouts no longer apply, so give each call a deadline. The calls fail as those of net::Conn do.
class Stream {
 public:
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Reads at least one byte, first those that came right behind the request; 0 means that the
  /// client has finished sending. After a failed deadline it can be called again. Waits.
  Result<std::size_t> read(std::span<char> into, const Deadline& by = {});

  /// Writes all the bytes at once. After a failure, write no more. Waits.
  Result<> write(std::string_view bytes, const Deadline& by = {});

 private:
  friend class detail::Exchange;
  Stream(detail::Transport& transport, std::string_view unread) noexcept
      : transport_(transport), unread_(unread) {}

  detail::Transport& transport_;
  std::string_view unread_;
};

/// The reply to one request: status and headers first, then one send(), one sendFile() or any
/// number of write()s. A handler that calls none of those replies with an empty body. The body is
/// left out for HEAD, 204, 205 and 304. One goroutine at a time may use it, until the handler
/// returns.
///
/// Calls out of that order throw std::logic_error.
class Response {
 public:
  Response(const Response&) = delete;
  Response& operator=(const Response&) = delete;

  /// 200 unless set. Throws: std::invalid_argument outside 200 to 599.
  Response& status(int code);
  int status() const;

  /// Adds a header, copying both parts.
  /// Throws: std::invalid_argument if the name is no token, if the value holds a control character
  /// such as CR or LF, or for the server's own: Connection, Content-Length, Date and
  /// Transfer-Encoding.
  Response& header(std::string_view name, std::string_view value);

  /// Adds a field that follows the body, which then goes in chunks. Call it before send() or
  /// sendFile(), or at any time with write(). An HTTP/1.0 client gets none. Throws: as header(),
  /// and std::logic_error if the reply has begun with a length.
  Response& trailer(std::string_view name, std::string_view value);

  /// Declares how many bytes the write()s will add up to, so that they need no chunks. If they fall
  /// short, the connection is cut; a write() beyond it throws std::logic_error.
  Response& contentLength(std::uint64_t size);

  /// Ends the connection after this reply, and over HTTP/2 after the others that have begun.
  Response& closeConnection();

  /// Sends an interim reply, such as 103, with the headers set so far, which stay set. An HTTP/1.0
  /// client gets none. Throws: std::invalid_argument outside 100 to 199, and for 101. Waits.
  void inform(int code);

  /// Replies 101 with the headers set so far, and hands over the connection.
  /// Throws: std::logic_error unless Request::offersUpgrade(protocol). Waits.
  Stream upgrade(std::string_view protocol);

  /// Sends the whole reply. `body` is not used after the call. Waits.
  void send(std::string_view body);

  /// Sends `count` bytes of an open file as the whole reply, in constant memory. The file stays
  /// yours to close. If it ends early, so does the connection. Waits.
  void sendFile(int file, std::uint64_t offset, std::uint64_t count);

  /// Sends the next part of a streamed reply at once; the reply ends when the handler returns.
  /// Returns false when more would be wasted: the client is lost, or the reply has no body. Waits.
  bool write(std::string_view part);

  /// Returns a flag that is set when the client has gone or has reset the stream, so that even a
  /// call-free loop can poll it. Over HTTP/1 no goroutine needs to run for that, and a client that
  /// has only finished sending has not gone. The watch ends at the next send(), sendFile() or
  /// write(). Waits.
  const std::atomic<bool>& watchClient();

  /// Like gort::sleep(), but returns false at once when the client has gone. It first sends what
  /// is waiting to be sent, so a quick route may call it too. Waits.
  bool sleep(const Deadline& until);

 private:
  friend class detail::Exchange;
  Response(detail::Exchange& exchange, detail::Reply& reply) noexcept
      : exchange_(exchange), reply_(reply) {}

  detail::Exchange& exchange_;
  detail::Reply& reply_;
};

/// Throw this from a handler to reply with a status and a line of text. The headers that have been
/// set stay, but for those that describe a body. Any other exception gives a 500, with only the
/// middleware's headers and without its text. Once part of a reply has been sent, both cut the
/// connection instead. A 503 carries `Retry-After: 1` unless another is set.
class Error : public std::runtime_error {
 public:
  /// A status outside 400 to 599 counts as 500.
  Error(int status, const std::string& message)
      : std::runtime_error(message), status_(status >= 400 && status <= 599 ? status : 500) {}
  int status() const noexcept { return status_; }

 private:
  int status_;
};

/// Called by many goroutines at once.
using Handler = std::function<void(const Request&, Response&)>;

/// Runs once the head is in, before the body is read. It calls `next` to go on, or else replies or
/// throws. What the handler throws passes through it.
using Middleware = std::function<void(const Request&, Response&, const Handler& next)>;

/// Sends the reply for an error, whose status and kept headers are set already. If it sends nothing
/// or throws, the line of text goes out.
using ErrorHandler = std::function<void(const Request&, Response&, const Error&)>;

struct RouteOptions {
  /// Your word that the handler neither waits nor computes for long, but through its Response.
  /// Requests that come together then share one goroutine and one write; otherwise the earlier
  /// replies are sent before the handler starts.
  bool quick = false;
  /// The handler starts once the head is in, and takes the body with Request::read().
  bool stream = false;
  /// In place of ServerOptions::maxBody.
  std::optional<std::size_t> maxBody;
  /// In place of ServerOptions::requestTimeout. Duration::max() is none.
  std::optional<Duration> timeout;
  /// The body may pause for any time, as a stream of messages does. ServerOptions::minRate does not
  /// apply to it, so give each read a deadline.
  bool mayPause = false;
  /// The path holds a password or a token, so the flight recorder keeps only the pattern.
  bool secretPath = false;
};

/// Something that the operator may want in a log.
struct Problem {
  enum class Source {
    kClient,   ///< A request or a TLS handshake was refused.
    kHandler,  ///< A handler threw something other than Error.
    kSystem,   ///< Descriptors or memory ran out, or a certificate is out of date.
  };
  Source source = Source::kSystem;
  /// One line without control characters, valid during the call.
  std::string_view message;
};

/// A reply that has ended, for an access log. The views are valid during the call.
struct Access {
  net::Address peer;
  /// Of a refused request: the method and target as far as they were read, and no more.
  std::string_view method;
  std::string_view target;
  std::string_view version;
  std::span<const Header> headers;
  /// 0 for a connection that a stop has cut. That has only the start of its latest request's method
  /// and target, if any, and its reply may have been reported already, when the kernel took it.
  int status = 0;
  /// Of the two bodies, without framing, and without what follows an upgrade.
  std::uint64_t bytesReceived = 0;
  std::uint64_t bytesSent = 0;
  /// From the end of the request to the end of the reply.
  std::chrono::nanoseconds time{};
  /// The reply is known to have ended early, as when the client has gone.
  bool cut = false;
  /// See Request::pattern().
  std::string_view pattern;
  /// 16 hexadecimal digits, as in Server-Timing and /debug/requests. Empty with status 0.
  std::string_view id;
};

/// Half of the cgroup's memory limit, or of the machine's memory if that is less, as they were at
/// the first call.
std::size_t defaultBodyMemory();

struct ServerOptions {
  /// Bytes in the request line and headers. Beyond it: 431, or 414 within the request line.
  std::size_t maxHeader = std::size_t{64} << 10;
  /// Bytes in a request's body, unless its route says otherwise. Beyond it: 413.
  std::size_t maxBody = std::size_t{64} << 20;
  /// Open connections. Beyond it, clients wait in the listen queue.
  std::size_t maxConnections = 1'000'000;
  /// For a request's whole head: from its first byte, or from the accept for the first request.
  Duration headerTimeout = std::chrono::seconds(10);
  /// Between requests.
  Duration idleTimeout = std::chrono::seconds(75);
  /// Without progress on a body or a reply. See minRate.
  Duration ioTimeout = std::chrono::seconds(60);
  /// Gives each connection a plain thread instead of a goroutine, so that the server needs no P
  /// and no run(). For a few connections that must be answered while the scheduler is starved.
  bool plainThreads = false;
  /// Called by many goroutines at once; it may wait but not throw. If empty, every problem but a
  /// client's goes to standard error.
  std::function<void(const Problem&)> onProblem;
  /// Adds a Server-Timing header to the reply if the request has a header of that name, or
  /// `timing=1` in its query.
  bool serverTiming = false;
  /// For every listener that has none of its own. The handshake counts towards headerTimeout.
  std::optional<gort::tls::Identity> tls;
  /// Called after each reply, by many goroutines at once. It must not throw, and counts as part of
  /// the handler: a quick route's reply may still be waiting for it.
  std::function<void(const Access&)> onAccess;
  /// Bytes that all requests together hold beyond the first 64 KiB of each, counted as they arrive.
  /// Beyond it: 503, or 413 for a request that would not fit even alone.
  std::size_t maxBodyMemory = defaultBodyMemory();
  /// Bytes a second that a client must send of a body, or take of a reply that waits for it, over
  /// each ioTimeout. With 0, any byte is progress.
  std::size_t minRate = 256;
  /// From a request's head to the end of its reply; by default none. When it passes the client gets
  /// 503, or a reply that has begun is cut, and an HTTP/1 connection ends. The handler goes on,
  /// and learns of it from Request::stopToken().
  Duration requestTimeout = Duration::max();
  /// By ALPN under TLS, and by prior knowledge without it.
  bool http2 = true;
};

struct ListenOptions {
  /// In place of ServerOptions::tls.
  std::optional<gort::tls::Identity> tls;
  /// Each connection must start with a header of the PROXY protocol, version 1 or 2. It is
  /// believed, so only the proxy may be able to reach this address.
  bool proxyProtocol = false;
};

/// For Server::serveUntilSignal(). The callbacks run on a plain thread, and must not throw.
struct StopOptions {
  /// How long it goes on accepting after the signal, for load balancers to notice.
  Duration delay;
  /// How long requests may take after that. Then, or at a Ctrl-C, their connections are cut.
  Duration timeout = std::chrono::seconds(25);
  /// Gets Server::readiness(), unless it has a route or is empty.
  std::string readyPath = "/readyz";
  /// With SIGTERM or SIGINT.
  std::function<void(std::string_view signal)> onSignal;
  /// After a cut, with whether a Ctrl-C caused it.
  std::function<void(bool interrupted)> onCut;
};

struct ServerStats {
  std::uint64_t openConnections = 0;
  std::uint64_t acceptedConnections = 0;
  /// Replies by the first digit of their status: replies[2] counts 200 to 299.
  std::array<std::uint64_t, 6> replies{};
  /// ServerOptions::maxBodyMemory, and how much of it is in use.
  std::uint64_t maxBodyMemory = 0;
  std::uint64_t bodyMemory = 0;
  /// Those that the server has ended since draining() turned true, with a request unanswered or a
  /// reply undelivered: by close(), by ioTimeout, or for lack of memory or descriptors.
  std::uint64_t cutConnections = 0;
};

struct RouteStats {
  /// The route's path, without its method. It is also the Label of a goroutine that serves it.
  /// Empty for requests that matched no route.
  std::string pattern;
  /// From the end of the request to the end of the reply.
  Histogram time;
};

/// Destroy it only when serve() is not running.
class Server {
 public:
  /// Throws: std::invalid_argument for a timeout, maxHeader or maxConnections that is not positive.
  explicit Server(ServerOptions options = {});
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Adds a route, before serve(). `/a` matches that path, `/a/` every path that starts so, and
  /// `GET /a` one method (GET covers HEAD). `{name}` matches one segment, and a final `{name...}`
  /// all the rest. The most specific path wins. If it lacks the method the next does, unless that
  /// is a subtree without a wildcard; failing that the reply is 405. With no match it is 404.
  /// Throws: std::invalid_argument for a pattern that is malformed, repeated or ambiguous;
  /// std::logic_error after serve(), as the next four do.
  void route(std::string_view pattern, Handler handler, RouteOptions options = {});

  /// Adds middleware for every request, those without a route too. The first added runs first.
  void use(Middleware middleware);
  /// The same for `prefix` and the paths below it: `/admin` covers `/admin/x`, but not `/admins`.
  /// Throws: std::invalid_argument unless it is a path without wildcards.
  void use(std::string_view prefix, Middleware middleware);

  /// Shapes every error that the server sends: a thrown one, 404, 405, a timeout and a refused
  /// request. Of a refused head it sees only the method and target, as far as they were read.
  void onError(ErrorHandler hook);

  /// Adds an address, in any form that net::listen() takes, and returns the one that it got. All of
  /// them share the routes and limits. Throws: std::system_error, which names the address.
  net::Address listen(std::string_view address, ListenOptions options = {});
  net::Address listen(net::Listener listener, ListenOptions options = {});

  /// Serves until shutdown() has been called and the last connection has ended. Call it once:
  /// inside run(), or anywhere with plainThreads. Waits.
  /// Throws: std::logic_error on a second call, or with no address; std::system_error, after a
  /// shutdown(), if it cannot start to accept on one.
  void serve();
  /// listen(), then serve().
  void serve(net::Listener listener);
  void serve(std::vector<net::Listener> listeners);

  /// Serves until SIGTERM or SIGINT, then fails readiness and drains. Returns the exit status: 0,
  /// or 1 if a connection was cut. If handlers still run a second after that, it ends the process.
  /// Outside a goroutine it calls run() itself. One server at a time may use it. Waits.
  [[nodiscard]] int serveUntilSignal(const StopOptions& options = {});
  /// Answers 200, or 503 once draining().
  Handler readiness() const;
  /// Answers 200.
  static Handler liveness();

  /// For the time that load balancers need before a shutdown(): draining() is true from now on and
  /// a reply ends its connection unless a request has come behind it, but the server goes on
  /// accepting. Works from any thread.
  void announceShutdown() noexcept;

  /// Closes the port. Requests that have come are answered, and each connection ends once its
  /// client has the replies. Does not wait, and needs no P: any goroutine or thread may call it.
  void shutdown() noexcept;

  /// Like shutdown(), but closes every connection now. Those with work left count in
  /// ServerStats::cutConnections, and the caller reports them to onAccess. Handlers see their
  /// clients gone, and serve() still waits for them. Needs no P.
  void close() noexcept;

  /// Whether announceShutdown() or shutdown() has been called. Works from any thread.
  bool draining() const noexcept;
  /// Stops when draining() turns true.
  std::stop_token readyToken() const noexcept;
  /// Stops at shutdown(). In a Deadline, it ends the wait of a handler that would go on for ever.
  std::stop_token drainToken() const noexcept;

  /// Works from any thread.
  ServerStats stats() const noexcept;
  /// Works from any thread, once the routes have been added.
  std::vector<RouteStats> routeStats() const;

 private:
  friend class detail::Observed;
  detail::ServerState& beforeServe(const char* call);

  std::unique_ptr<detail::ServerState> state_;
};

}  // namespace gort::http
