// A disk that answers when the test says so: seccomp stops each call on a folder's files in the
// kernel until it is let through. It takes no privilege.
//
// Not chosen: dropping the page cache. A real read is over before a test can look.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "file.h"

namespace gort::handlers::test {

class SlowDisk {
 public:
  /// Applies to the calling thread and those that it starts. Use it from another.
  explicit SlowDisk(const std::filesystem::path& folder) : folder_(canonical(folder)) {
    std::vector<sock_filter> rules{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
    for (const unsigned call : {SYS_openat2, SYS_statx, SYS_pread64, SYS_sendfile}) {
      rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
      rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
    }
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
    ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener_ = File(static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter)));
  }

  /// Some sandboxes do not allow it.
  bool works() const { return static_cast<bool>(listener_); }

  /// Takes in one call, if it comes within a moment. One on another file goes on at once.
  void attend() {
    pollfd entry{.fd = listener_.get(), .events = POLLIN};
    seccomp_notif call{};
    if (::poll(&entry, 1, 1) <= 0 || ::ioctl(entry.fd, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
      return;
    const auto descriptor = call.data.args[call.data.nr == SYS_sendfile ? 1 : 0];
    std::error_code unknown;
    const std::string path =
        std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), unknown);
    path.starts_with(folder_) ? stopped_.push_back(call) : letThrough(call);
  }

  bool busy() const { return !stopped_.empty(); }

  /// Lets the oldest stopped call go on, and returns its number.
  int answer() {
    const seccomp_notif call = stopped_.front();
    stopped_.pop_front();
    letThrough(call);
    return call.data.nr;
  }

 private:
  void letThrough(const seccomp_notif& call) {
    seccomp_notif_resp verdict{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &verdict);
  }

  std::string folder_;
  File listener_;
  std::deque<seccomp_notif> stopped_;
};

}  // namespace gort::handlers::test
