// /disk writes, syncs and reads back a scratch file that has no name, so nothing is left behind.
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <system_error>
#include <vector>

#include "disk_budget.h"
#include "file.h"
#include "handlers.h"
#include "json.h"
#include "params.h"
#include "reply.h"

namespace gort::handlers {
namespace {

constexpr std::uint64_t kDefaultKb = 64;
constexpr std::uint64_t kMaxKb = std::uint64_t{1} << 20;
constexpr std::uint64_t kPieceBytes = std::uint64_t{64} << 10;

[[noreturn]] void fail(const char* step) {
  const int error = errno;
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  const bool busy = error == EMFILE || error == ENFILE || error == ENOMEM;
  const int status = full ? 507 : (busy ? 503 : 500);
  throw http::Error(status, std::string("cannot ") + step + " a file in the --scratch directory: " +
                                std::generic_category().message(error));
}

/// Every member blocks its thread.
class ScratchFile {
 public:
  ScratchFile(const std::string& directory, std::uint64_t size, const std::atomic<bool>& lost)
      : file_(create(directory)),
        size_(size),
        lost_(lost),
        piece_(std::min(size, kPieceBytes) / sizeof(std::uint64_t)) {}

  void write() {
    for (std::uint64_t at = 0; at < size_ && !lost_; at += kPieceBytes) {
      std::iota(piece_.begin(), piece_.end(), at);
      transfer(::pwrite, at, "write");
    }
  }

  void sync() {
    if (!lost_ && ::fdatasync(file_.get()) != 0) fail("sync");
  }

  void readBack() {
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);  // or the page cache would answer
    for (std::uint64_t at = 0; at < size_ && !lost_; at += kPieceBytes) {
      const std::size_t words = transfer(::pread, at, "read") / sizeof(std::uint64_t);
      for (std::size_t i = 0; i < words; ++i) {
        if (piece_[i] != at + i) throw http::Error(500, "the scratch file came back changed");
      }
    }
  }

 private:
  static File create(const std::string& directory) {
    int descriptor = ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 && errno == EOPNOTSUPP) {  // as on NFS and some overlays
      std::string name = directory + "/gort-scratch-XXXXXX";
      descriptor = ::mkostemp(name.data(), O_CLOEXEC);
      if (descriptor >= 0) ::unlink(name.c_str());
    }
    if (descriptor < 0) fail("create");
    return File(descriptor);
  }

  /// Moves the piece at `offset` with pread or pwrite, and returns its size.
  std::size_t transfer(auto call, std::uint64_t offset, const char* step) {
    const std::size_t size = std::min(size_ - offset, kPieceBytes);
    auto* bytes = reinterpret_cast<char*>(piece_.data());
    for (std::size_t done = 0; done < size;) {
      const ssize_t moved =
          call(file_.get(), bytes + done, size - done, static_cast<off_t>(offset + done));
      if (moved == 0) throw http::Error(500, "the scratch file ended early");
      if (moved < 0 && errno != EINTR) fail(step);
      if (moved > 0) done += moved;
    }
    return size;
  }

  File file_;
  std::uint64_t size_;
  const std::atomic<bool>& lost_;
  std::vector<std::uint64_t> piece_;
};

}  // namespace

http::Handler diskHandler(std::string scratch) {
  const auto taken = std::make_shared<std::atomic<std::uint64_t>>(0);
  return [scratch = std::move(scratch), taken](const http::Request& request,
                                               http::Response& response) {
    const std::uint64_t kb = countParam(request, "kb", kDefaultKb, kMaxKb);
    const std::atomic<bool>& lost = response.watchClient();
    const auto start = Clock::now();
    Clock::time_point written;
    Clock::time_point synced;
    Clock::time_point read;
    blocking([&] {
      const DiskShare share(*taken, scratch, kb << 10);
      ScratchFile file(scratch, kb << 10, lost);
      file.write();
      written = Clock::now();
      file.sync();
      synced = Clock::now();
      file.readBack();
      read = Clock::now();
    });
    if (lost) return abandon(response);
    sendJson(response, {{"kb", kb},
                        {"write_ms", written - start},
                        {"sync_ms", synced - written},
                        {"read_ms", read - synced},
                        {"wall_ms", Clock::now() - start}});
  };
}

}  // namespace gort::handlers
