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
  const std::time_t now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  modified_ = std::max<std::time_t>(std::min<std::time_t>(info.stx_mtime.tv_sec, now), 0);
  std::tm parts{};
  ::gmtime_r(&modified_, &parts);
  std::strftime(lastModified_.data(), lastModified_.size(), "%a, %d %b %Y %H:%M:%S GMT", &parts);
}

}  // namespace gort::handlers
