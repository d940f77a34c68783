#include "h1/output.h"

#include <gort/internal/timesheet.h>

#include <algorithm>
#include <utility>

#include "read_file.h"

namespace gort::http::detail::h1 {
namespace {

// What a connection with TLS or without sendfile sends at a time.
constexpr std::size_t kStep = kSmallestBlock;

// Not every file system has it, nor every seccomp profile.
bool meansNoSendfile(std::error_code error) noexcept {
  return error == std::errc::invalid_argument || error == std::errc::function_not_supported ||
         error == std::errc::operation_not_permitted;
}

}  // namespace

void Output::check(std::error_code error) noexcept {
  failed_ = static_cast<bool>(error);
  timedOut_ = error == std::errc::timed_out;
}

void Output::transmit(std::string_view tail, bool more, std::string_view suffix) {
  const gort::detail::ParkedOn parked(gort::detail::Phase::kReply);
  publishCount();
  unwatchPeer();
  std::array parts{std::string_view(buffer_.data(), buffer_.size()), tail, suffix};
  buffer_.resize(0);
  if (transport_.secure()) {
    for (const std::string_view part : parts) writeInSteps(part);
    return;
  }
  std::size_t sent = std::exchange(firstByteSent_, false) ? 1 : 0;
  std::size_t left = parts[0].size() + tail.size() + suffix.size();

  // The first try has a deadline in the past. If it is enough, the clock is known to be fresh.
  for (bool first = true; left > sent; first = false) {
    left -= sent;
    for (std::size_t i = 0; sent > 0; ++i) {
      const std::size_t done = std::min(sent, parts[i].size());
      parts[i].remove_prefix(done);
      sent -= done;
    }
    if (failed_) return void(lost_ += left);
    const auto by = first ? Clock::time_point() : by_;
    const auto used = std::span(parts).first(left == parts[0].size() ? 1 : parts.size());
    if (const auto result = transport_.socket().writeSome(used, by, more)) {
      sent = *result;
    } else if (!first || result.error() != std::errc::timed_out) {
      check(result.error());
    }
    if (!first) clock_.refresh();
  }
}

void Output::writeInSteps(std::string_view bytes) {
  while (!bytes.empty() && !failed_) {
    const std::string_view step = bytes.substr(0, kStep);
    check(transport_.write(step, by_).error());
    clock_.refresh();
    if (!failed_) bytes.remove_prefix(step.size());
  }
  lost_ += bytes.size();
}

void Output::finish() {
  if (std::exchange(finished_, true)) return;
  unwatchPeer();
  if (!buffer_.empty()) transmit({}, true);  // held back, so that the FIN shares its packet
  if (!failed_) check(transport_.shutdownWrite({}).error());
}

void Output::sendFile(int file, std::uint64_t offset, std::uint64_t count) {
  // For a small file, a copy and one write cost less than a write and a sendfile.
  if (count > 0 && count <= buffer_.room()) {
    const std::size_t size = readFile(file, offset, {buffer_.end(), count});  // if short, see below
    buffer_.resize(buffer_.size() + size);
    offset += size;
    count -= size;
  }
  transmit({}, count > 0);
  const gort::detail::ParkedOn parked(gort::detail::Phase::kReply);
  if (transport_.secure()) return copyFile(file, offset, count);
  while (count > 0 && !failed_) {
    const auto sent = transport_.socket().sendFile(file, offset, count, by_);
    clock_.refresh();
    if (meansNoSendfile(sent.error())) return copyFile(file, offset, count);
    check(sent.error());
    if (sent && *sent == 0) failed_ = true;  // the file has shrunk
    if (failed_) break;
    offset += *sent;
    count -= *sent;
  }
  lost_ += count;
}

void Output::copyFile(int file, std::uint64_t offset, std::uint64_t count) {
  if (count == 0) return;
  const Block block(kStep);
  while (count > 0 && !failed_) {
    const std::size_t size = readFile(file, offset, {block.data(), std::min(count, kStep)});
    failed_ = size == 0;  // the file has shrunk
    writeInSteps({block.data(), size});
    offset += size;
    count -= size;
  }
  lost_ += count;
}

const std::atomic<bool>& Output::watchPeer(Probe probe) {
  static constinit const std::atomic<bool> kGone{true};
  flush();
  if (failed_) return kGone;
  if (peerGone_ == nullptr) {
    peerGone_ = &transport_.watchPeer(probe.byte);
    probeIsExtra_ = probe.extra;
  }
  return *peerGone_;
}

void Output::unwatchPeer() noexcept {
  if (std::exchange(peerGone_, nullptr) == nullptr) return;
  firstByteSent_ = transport_.unwatchPeer() && !probeIsExtra_;
}

}  // namespace gort::http::detail::h1
