// Conn. Each call tries the socket, and parks on EAGAIN.
//
// The socket calls never sleep, so they are made inside a Section: a preemption that falls due
// meanwhile is served by switch, with no signal and no thread.
#include <gort/go.h>
#include <gort/internal/sanitizer.h>
#include <gort/internal/syscall.h>
#include <gort/internal/timesheet.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <csignal>
#include <cstring>

#include "poll_desc.h"

namespace gort::net {

using namespace detail;
using gort::detail::rawSyscall;

namespace {

// Copying this much takes about a first slice, and cannot be preempted.
constexpr std::size_t kMaxTransfer = std::size_t{256} << 10;
constexpr std::size_t kMaxParts = 16;

// To TSan, every send happens before every later receive.
constinit char network = 0;

// More will likely follow, so its turn is as good as over. To end it here spares sysmon's wake-ups.
std::size_t yieldIfFull(long transferred) {
  if (transferred == kMaxTransfer && gort::detail::inGoroutine()) yield();
  return static_cast<std::size_t>(transferred);
}

[[gnu::noinline]] long receiveWithArrival(PollDesc& desc, std::span<char> into) noexcept {
  using namespace gort::detail;
  iovec piece{into.data(), into.size()};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(timespec))];
  msghdr message{
      .msg_iov = &piece, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  const long got = rawSyscall(SYS_recvmsg, desc.fd(), &message, 0);
  if (got <= 0) return got;
  desc.arrival = 0;
  if (const cmsghdr* note = CMSG_FIRSTHDR(&message); note && note->cmsg_type == SCM_TIMESTAMPNS) {
    timespec stamp{};
    std::memcpy(&stamp, CMSG_DATA(note), sizeof stamp);
    const Nanos age = readClock(CLOCK_REALTIME) - (stamp.tv_sec * kSecond + stamp.tv_nsec);
    desc.arrival = std::max<Nanos>(nanotime() - std::max<Nanos>(age, 0), 0);
  }
  return got;
}

long receive(PollDesc& desc, std::span<char> into, MayMove mayMove, int flags = 0) noexcept {
  const Section section(mayMove);
  const std::size_t size = std::min(into.size(), kMaxTransfer);
  const long got =
      desc.arrival == PollDesc::kAsked && flags == 0
          ? receiveWithArrival(desc, into.first(size))
          : rawSyscall(SYS_recvfrom, desc.fd(), into.data(), size, flags, nullptr, nullptr);
  gort::detail::tellAcquire(&network);
  const bool cameShort = got > 0 && static_cast<std::size_t>(got) < size;
  desc.setDrained(got == -EAGAIN || (cameShort && flags != MSG_PEEK));
  return got;
}

Result<std::size_t> tryReceive(const Socket& socket, std::span<char> into, int flags) {
  const PollDesc::Use use(socket);
  if (!use) return std::errc::operation_canceled;
  if (into.empty()) return std::errc::invalid_argument;
  const std::unique_lock held(use->sideLock(kRead), std::try_to_lock);
  if (!held) return std::errc::operation_would_block;
  const long got = receive(*use, into, MayMove::kNo, flags);
  if (got < 0) return systemError(got == -EINTR ? -EAGAIN : got);
  return static_cast<std::size_t>(got);
}

Result<> shutDown(const Socket& socket, int how) {
  const PollDesc::Use use(socket);
  if (!use) return std::errc::operation_canceled;
  gort::detail::tellRelease(&network);
  const long result = rawSyscall(SYS_shutdown, use->fd(), how);
  return result < 0 ? systemError(result) : Result<>();
}

std::size_t queued(const PollDesc& desc, unsigned long queue) noexcept {
  int bytes = 0;
  rawSyscall(SYS_ioctl, desc.fd(), queue, &bytes);
  return static_cast<std::size_t>(bytes);
}

// The kernel reports room only once a third of the buffer is free, which may be a megabyte.
Result<> waitForRoom(PollDesc& desc, const Deadline& by) {
  constexpr int kLooksInAPeriod = 8;
  const PollDesc::Pace& pace = desc.pace;
  if (pace.period <= Clock::duration::zero() || by.error()) return desc.wait(kWrite, by);
  std::size_t before = queued(desc, SIOCOUTQ);
  for (int looks = 0; looks < kLooksInAPeriod;) {
    const auto look = Deadline(pace.period / kLooksInAPeriod).at();
    const Result<> waited = desc.wait(kWrite, {std::min(look, by.at()), by.stopToken()});
    if (waited.error() != std::errc::timed_out || by.at() <= look) return waited;
    ++looks;
    if (const std::size_t left = queued(desc, SIOCOUTQ); left + pace.bytes <= before) {
      before = left;
      looks = 0;
    }
  }
  return std::errc::timed_out;
}

template <class Send>
Result<std::size_t> sendOrWait(PollDesc& desc, const Deadline& by, Send send) {
  for (;;) {
    gort::detail::tellRelease(&network);
    const long sent = send();
    if (sent >= 0) return yieldIfFull(sent);
    if (sent == -EINTR) continue;
    if (sent != -EAGAIN) return systemError(sent);
    if (const Result<> waited = waitForRoom(desc, by); !waited) return waited.error();
  }
}

Result<std::size_t> sendBytes(PollDesc& desc, std::string_view bytes, const Deadline& by,
                              int flags) {
  return sendOrWait(desc, by, [&] {
    const Section section(MayMove::kYes);
    gort::detail::noteSend();
    return rawSyscall(SYS_sendto, desc.fd(), bytes.data(), std::min(bytes.size(), kMaxTransfer),
                      flags | MSG_NOSIGNAL, nullptr, 0);
  });
}

// sendfile has no MSG_NOSIGNAL, and what the program does on SIGPIPE is not ours to change.
long sendFileQuietly(int socket, int file, std::uint64_t offset, std::size_t count) noexcept {
  const std::uint64_t pipe = std::uint64_t{1} << (SIGPIPE - 1);
  std::uint64_t before = 0;
  rawSyscall(SYS_rt_sigprocmask, SIG_BLOCK, &pipe, &before, sizeof pipe);
  const long sent = rawSyscall(SYS_sendfile, socket, file, &offset, count);
  if ((before & pipe) != 0) return sent;
  if (sent != -EAGAIN && sent != static_cast<long>(count)) {
    const timespec now{};
    rawSyscall(SYS_rt_sigtimedwait, &pipe, nullptr, &now, sizeof pipe);
  }
  rawSyscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &pipe, nullptr, sizeof pipe);
  return sent;
}

}  // namespace

Result<std::size_t> Conn::read(std::span<char> into, const Deadline& by) {
  const SideLock side(socket_, kRead, by);
  if (side.error()) return side.error();
  if (into.empty()) return std::errc::invalid_argument;  // 0 would look like the end
  // After a short read the next one would almost surely fail, so wait first. If that wait ends
  // badly, bytes may be there all the same.
  Result<> waited = side->drained() ? side->wait(kRead, by) : Result<>();
  while (!side->closed()) {
    const long got = receive(*side, into, MayMove::kYes);
    if (got >= 0) return yieldIfFull(got);
    if (got != -EAGAIN && got != -EINTR) return systemError(got);
    if (!waited) return waited.error();
    if (got == -EAGAIN) waited = side->wait(kRead, by);
  }
  return std::errc::operation_canceled;
}

Result<> Conn::waitReadable(const Deadline& by) {
  const SideLock side(socket_, kRead, by);
  if (side.error()) return side.error();
  if (!side->drained()) return {};
  const Result<> waited = side->wait(kRead, by);
  if (!waited) {
    char byte = 0;
    if (side->closed() ||
        rawSyscall(SYS_recvfrom, side->fd(), &byte, 1, MSG_PEEK, nullptr, nullptr) <= 0) {
      return waited;
    }
  }
  side->setDrained(false);
  return {};
}

Result<std::size_t> Conn::tryRead(std::span<char> into) { return tryReceive(socket_, into, 0); }

Result<std::size_t> Conn::tryPeek(std::span<char> into) {
  return tryReceive(socket_, into, MSG_PEEK);
}

void Conn::askForArrival() noexcept {
  if (socket_) socket_->arrival = PollDesc::kAsked;
}

std::optional<Clock::time_point> Conn::takeArrival() noexcept {
  const Nanos at = socket_ ? std::exchange(socket_->arrival, 0) : 0;
  if (at <= 0) return std::nullopt;
  return Clock::time_point(std::chrono::nanoseconds(at));
}

void Conn::wakeReader() noexcept {
  if (const PollDesc::Use use(socket_); use) use->nudge(kRead);
}

std::size_t Conn::unread() const noexcept {
  const PollDesc::Use use(socket_);
  return use ? queued(*use, SIOCINQ) : 0;
}

std::size_t Conn::unsent() const noexcept {
  const PollDesc::Use use(socket_);
  return use ? queued(*use, SIOCOUTQNSD) : 0;
}

std::size_t Conn::unacknowledged() const noexcept {
  const PollDesc::Use use(socket_);
  const std::size_t bytes = use ? queued(*use, SIOCOUTQ) : 0;
  if (bytes == 0) return 0;
  // A reset drops the bytes and the peer, but not the count.
  sockaddr_in6 peer{};
  socklen_t size = sizeof peer;
  return rawSyscall(SYS_getpeername, use->fd(), &peer, &size) == -ENOTCONN ? 0 : bytes;
}

Result<> Conn::write(std::string_view bytes, const Deadline& by) {
  const SideLock side(socket_, kWrite, by);
  if (side.error()) return side.error();
  while (!bytes.empty()) {
    const Result<std::size_t> sent = sendBytes(*side, bytes, by, 0);
    if (!sent) return sent.error();
    bytes.remove_prefix(*sent);
  }
  return {};
}

Result<std::size_t> Conn::writeSome(std::span<const std::string_view> parts, const Deadline& by,
                                    bool more) {
  const SideLock side(socket_, kWrite, by);
  if (side.error()) return side.error();
  iovec pieces[kMaxParts];
  msghdr message{.msg_iov = pieces};
  std::size_t room = kMaxTransfer;
  for (const std::string_view part : parts) {
    if (room == 0 || message.msg_iovlen == kMaxParts) break;
    if (part.empty()) continue;
    const std::size_t size = std::min(part.size(), room);
    pieces[message.msg_iovlen++] = {const_cast<char*>(part.data()), size};
    room -= size;
  }
  const int flags = more ? MSG_MORE : 0;
  if (message.msg_iovlen == 0) return std::size_t{0};
  if (message.msg_iovlen == 1) {
    return sendBytes(*side, {static_cast<char*>(pieces[0].iov_base), pieces[0].iov_len}, by, flags);
  }
  return sendOrWait(*side, by, [&] {
    const Section section(MayMove::kYes);
    gort::detail::noteSend();
    return rawSyscall(SYS_sendmsg, side->fd(), &message, flags | MSG_NOSIGNAL);
  });
}

Result<std::size_t> Conn::sendFile(int file, std::uint64_t offset, std::size_t count,
                                   const Deadline& by) {
  const SideLock side(socket_, kWrite, by);
  if (side.error()) return side.error();
  count = std::min(count, kMaxTransfer);  // or sysmon would take the copying for a blocked call
  return sendOrWait(*side, by, [&] {
    Nanos sentAt = 0;  // after the call, which may wait for the disk, but before any wait for a P
    const long sent = blocking([&] {
      const long size = sendFileQuietly(side->fd(), file, offset, count);
      sentAt = gort::detail::nanotime();
      return size;
    });
    const Section section(MayMove::kYes);
    gort::detail::noteSend(sentAt);
    return sent;
  });
}

void Conn::requireProgress(std::size_t bytes, Clock::duration period) noexcept {
  if (socket_) socket_->pace = {bytes, period};
}

Result<> Conn::shutdownWrite() { return shutDown(socket_, SHUT_WR); }
Result<> Conn::shutdownRead() { return shutDown(socket_, SHUT_RD); }

void Conn::close() noexcept {
  gort::detail::tellRelease(&network);
  if (socket_) socket_->close();
}

Address Conn::peerAddress() const noexcept { return socket_ ? socket_->peer() : Address(); }

const std::atomic<bool>& Conn::watchPeer(std::optional<char> nextByte) {
  static constinit const std::atomic<bool> kGone{true};
  const PollDesc::Use use(socket_);
  if (!use) return kGone;
  use->watchPeer(nextByte);
  return use->peerGone();
}

bool Conn::unwatchPeer() noexcept { return socket_ && socket_->unwatchPeer(); }

Result<> Conn::waitPeerGone(const Deadline& by) {
  const SideLock side(socket_, kRead, by);
  return side.error() ? side.error() : side->waitPeerGone(by);
}

}  // namespace gort::net
