#include "file_version.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace gort::handlers {

FileVersion::FileVersion(const struct statx& info) noexcept {
  // From the change time, since `cp -p` and rsync put the modification time back.
  std::snprintf(etag_.data(), etag_.size(), "\"%llx.%x-%llx\"",
                static_cast<unsigned long long>(info.stx_ctime.tv_sec), info.stx_ctime.tv_nsec,
                static_cast<unsigned long long>(info.stx_size));

  // A date in the future would hide every change until then.
  using namespace std::chrono;
  const sys_seconds stamped(seconds(std::max<std::int64_t>(info.stx_mtime.tv_sec, 0)));
  modified_ = std::min(stamped, floor<seconds>(system_clock::now()));
  lastModified_ = http::detail::formatDate(modified_);
}

}  // namespace gort::handlers
