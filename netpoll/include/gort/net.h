// TCP and Unix sockets in blocking style. A call that would block parks the goroutine on the
// netpoller, leaving its M and P free. On a plain thread the same calls block the thread.
//
// Every call marked "Waits" may fail with timed_out or operation_canceled, as its deadline says,
// and with operation_canceled if the socket is closed before or during it.
#pragma once

#include <gort/deadline.h>
#include <gort/result.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/un.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gort::net {

namespace detail {
class PollDesc;

/// Owns a socket and its place in the netpoller. Not part of the API.
struct Release {
  void operator()(PollDesc* desc) const noexcept;
};
using Socket = std::unique_ptr<PollDesc, Release>;
}  // namespace detail

/// An IPv4 or IPv6 address with a port, or a Unix socket's. An IPv4 peer of a dual-stack listener
/// shows as IPv4.
class Address {
 public:
  Address() noexcept = default;
  explicit Address(const sockaddr& address) noexcept;

  std::string host() const;  ///< 127.0.0.1, ::1, unix:/run/a.sock, or unix: for one without a name
  std::uint16_t port() const noexcept;
  std::string toString() const;      ///< 127.0.0.1:80, [::1]:80 or unix:/run/a.sock
  bool isLoopback() const noexcept;  ///< A Unix socket's is.
  bool isUnix() const noexcept { return any_.sa_family == AF_UNIX; }

  const sockaddr& native() const noexcept { return any_; }
  socklen_t nativeSize() const noexcept;

 private:
  union {
    sockaddr_un unix_{};
    sockaddr_in6 v6_;
    sockaddr_in v4_;
    sockaddr any_;
  };
};

/// A connection; for TCP, with Nagle's algorithm off. Any goroutine may use it: one read runs at a
/// time, and one write. Moving or destroying it must not overlap another call.
class Conn {
 public:
  /// A closed connection.
  Conn() noexcept = default;

  /// Reads at least one byte; 0 means that the peer has finished sending. Waits.
  Result<std::size_t> read(std::span<char> into, const Deadline& by = {});

  /// Returns when a read is worth trying, so that an idle connection needs no buffer. Waits.
  Result<> waitReadable(const Deadline& by = {});
  /// Like read(), but fails with operation_would_block instead of waiting for bytes.
  Result<std::size_t> tryRead(std::span<char> into);
  /// Like tryRead(), but leaves the bytes for the next read.
  Result<std::size_t> tryPeek(std::span<char> into);
  /// Makes a waitReadable() return: the one that waits now, or else the next that would. A read()
  /// may use that up instead, and waits on. Any goroutine or thread may call it.
  void wakeReader() noexcept;

  /// Asks for the kernel's timestamp with the next read that brings bytes, which makes it a little
  /// slower. Both count as reads.
  void askForArrival() noexcept;
  /// Once, after that read: when its last packet reached the socket. Only for an accepted TCP
  /// connection.
  std::optional<Clock::time_point> takeArrival() noexcept;

  /// What the kernel holds, in bytes; 0 once closed. Any thread may ask, also beside other calls.
  std::size_t unread() const noexcept;
  bool hasInput() const noexcept { return unread() > 0; }
  /// Written, and yet to be put on the wire. A shutdownWrite() counts as one byte.
  std::size_t unsent() const noexcept;
  /// The same, and what is on its way. These are lost if input comes after close(), or is unread
  /// then, since the kernel resets the connection. 0 after a reset.
  std::size_t unacknowledged() const noexcept;

  /// Writes all the bytes, with no other write between them. Waits.
  Result<> write(std::string_view bytes, const Deadline& by = {});

  /// Writes at least one byte of the parts, taken in order, and returns how many. With `more`, the
  /// kernel keeps a partly filled packet for the next write. Waits.
  Result<std::size_t> writeSome(std::span<const std::string_view> parts, const Deadline& by = {},
                                bool more = false);

  /// Sends up to `count` bytes of an open file and returns how many; 0 means that the file ends at
  /// `offset`. Disk reads happen inside gort::blocking. Waits.
  Result<std::size_t> sendFile(int file, std::uint64_t offset, std::size_t count,
                               const Deadline& by = {});

  /// From now on, a write that waits also fails with timed_out once `period` has passed without the
  /// peer acknowledging `bytes`; a zero period ends that. Unlike a deadline, it spares a slow peer
  /// that needs longer to make room in a large send buffer. It must not overlap a write.
  void requireProgress(std::size_t bytes, Clock::duration period) noexcept;

  /// Tells the peer that no more bytes will come. Reading goes on.
  Result<> shutdownWrite();
  /// Makes reads, a waiting one too, return 0 where they would wait. Writing goes on.
  Result<> shutdownRead();

  /// Wakes every waiter. Any goroutine or thread may call it, any number of times.
  void close() noexcept;

  Address localAddress() const noexcept;
  Address peerAddress() const noexcept;

  /// Starts to watch for a peer that has gone, and returns a flag that the netpoller sets then,
  /// whether or not any goroutine gets to run. The flag lives as long as the connection.
  ///
  /// A peer that closed looks like one that only finished sending, until it is sent something. So
  /// `nextByte`, the first byte of what you will write next, is sent early in that case.
  /// Do not write until unwatchPeer().
  const std::atomic<bool>& watchPeer(std::optional<char> nextByte);
  /// Returns true if `nextByte` has been sent, so that the next write must leave it out.
  bool unwatchPeer() noexcept;
  /// Returns when the flag of watchPeer() is set. Counts as a read. Waits.
  Result<> waitPeerGone(const Deadline& by = {});

 private:
  friend class Listener;
  friend Result<Conn> dial(const Address&, const Deadline&);
  explicit Conn(detail::Socket socket) noexcept : socket_(std::move(socket)) {}

  detail::Socket socket_;
};

/// A listening socket. Any number of goroutines may accept from it.
class Listener {
 public:
  /// A closed listener.
  Listener() noexcept = default;

  /// Skips connections that failed while queued. Waits. Fails also with the system's error, such
  /// as too_many_files_open, after which it can be called again.
  Result<Conn> accept(const Deadline& by = {});

  /// The address that it got, with the real port if 0 was asked for.
  Address address() const noexcept;

  /// Closes the port at once and wakes every waiter. Any goroutine or thread may call it, any
  /// number of times. Connections that have not been accepted are reset.
  void close() noexcept;

  /// Like close(), but first hands those to `take`, which must not throw. Returns how many were
  /// reset all the same, for lack of descriptors or memory. An adopted socket keeps its queue for
  /// its other owners.
  std::size_t drain(const std::function<void(Conn)>& take) noexcept;

 private:
  friend Result<Listener> listen(const Address&);
  friend Result<Listener> adoptListener(int);
  explicit Listener(detail::Socket socket) noexcept : socket_(std::move(socket)) {}
  static Result<Conn> accepted(long descriptor, const sockaddr& peer) noexcept;

  detail::Socket socket_;
};

/// Listens on `127.0.0.1:8080`, `[::1]:8080`, `localhost:0`, `8080` (on 127.0.0.1) or `:8080`
/// (every address of both families), or on `unix:PATH` or `unix:@ABSTRACT`. The file of a Unix
/// socket on which nobody listens is replaced, and close() removes ours. Works before run() too.
/// Waits, if it has a name to look up.
Result<Listener> listen(std::string_view address);
Result<Listener> listen(const Address& address);

/// Takes over a TCP or Unix socket that already listens, such as one inherited from a service
/// manager, and makes it non-blocking. Closing it leaves the port to its other owners. Fails:
/// invalid_argument for any other descriptor, which stays yours.
Result<Listener> adoptListener(int descriptor);

/// Connects to `unix:PATH` or `host:port`, trying the host's addresses one after another. Never
/// connects a socket to itself: that fails with connection_refused. Waits.
Result<Conn> dial(std::string_view address, const Deadline& by = {});
Result<Conn> dial(const Address& address, const Deadline& by = {});

/// poll(2) for the descriptors of another library, such as libcurl: it parks the goroutine in place
/// of its thread. Sets each `revents`, and returns how many are not 0. While it waits it takes one
/// more descriptor. Waits.
Result<std::size_t> poll(std::span<pollfd> files, const Deadline& by = {});

}  // namespace gort::net
