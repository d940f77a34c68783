#include "fuzz/memory_conn.h"

#include <gort/net.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "fuzz/require.h"

namespace gort::net {

using fuzz::Peer;
using fuzz::peer;

Result<std::size_t> Conn::tryRead(std::span<char> into) {
  fuzz::require(!into.empty(), "a read has room");
  if (peer.reset) return std::errc::connection_reset;
  const std::size_t size = peer.unsent.copy(into.data(), std::min(into.size(), peer.nextRead()));
  peer.unsent.remove_prefix(size);
  // ASan cannot see into pooled blocks. This makes a read beyond the input depend on the cuts.
  const std::span<char> beyond = into.subspan(size);
  std::fill_n(beyond.begin(), std::min<std::size_t>(beyond.size(), 16), peer.awkward ? '\n' : 'x');
  return size;
}

Result<std::size_t> Conn::read(std::span<char> into, const Deadline&) { return tryRead(into); }
Result<> Conn::waitReadable(const Deadline&) { return {}; }

Result<> Conn::write(std::string_view bytes, const Deadline&) {
  fuzz::require(!peer.serverFinished, "nothing is written after the shutdown");
  peer.reset = peer.received.size() > Peer::kMostReceived || ++peer.writes > Peer::kMostWrites;
  if (peer.reset) return std::errc::connection_reset;
  peer.received += bytes;
  return {};
}

Result<std::size_t> Conn::writeSome(std::span<const std::string_view> parts, const Deadline& by,
                                    bool) {
  std::string bytes;
  for (const std::string_view part : parts) bytes += part;
  if (peer.awkward && peer.writes % 4 == 0 && by.at() <= Clock::now()) return std::errc::timed_out;
  if (peer.awkward && peer.writes % 4 != 3) bytes.resize((bytes.size() + 1) / 2);
  if (const Result<> written = write(bytes, by); !written) return written.error();
  return bytes.size();
}

Result<std::size_t> Conn::sendFile(int file, std::uint64_t offset, std::size_t count,
                                   const Deadline& by) {
  std::string bytes(count, '\0');
  bytes.resize(::pread(file, bytes.data(), count, static_cast<off_t>(offset)));
  const std::string_view parts[] = {bytes};
  return writeSome(parts, by);
}

Result<> Conn::shutdownWrite() {
  peer.serverFinished = true;
  return {};
}

const std::atomic<bool>& Conn::watchPeer(std::optional<char> nextByte) {
  static constinit const std::atomic<bool> kHere{false};
  peer.probed = peer.awkward && nextByte && write({&*nextByte, 1});
  return kHere;
}

bool Conn::unwatchPeer() noexcept { return std::exchange(peer.probed, false); }

Result<> Conn::waitPeerGone(const Deadline&) { return std::errc::timed_out; }

}  // namespace gort::net
