// /files/ serves what lies under --root.
//
// The kernel does the confining, in openat2. Not chosen: checking a path and then opening it, which
// loses a race against whoever swaps in a symbolic link.
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <climits>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "content_type.h"
#include "file.h"
#include "handlers.h"

namespace gort::handlers {
namespace {

constexpr std::string_view kIndex = "index.html";

struct Opened {
  File file;
  int error = 0;
  struct stat info {};
};

/// Blocks its thread.
Opened openBeneath(const File& root, const char* path) noexcept {
  // O_NONBLOCK, or opening a FIFO would wait for its writer.
  open_how how{.flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  Opened opened;
  // EAGAIN: a rename somewhere raced with a link's "..", and the kernel asks for another try.
  for (int tries = 0; tries < 8; ++tries) {
    opened.file =
        File(static_cast<int>(::syscall(SYS_openat2, root.get(), path, &how, sizeof how)));
    opened.error = opened.file && ::fstat(opened.file.get(), &opened.info) == 0 ? 0 : errno;
    if (opened.error != EAGAIN && opened.error != EINTR) break;
  }
  return opened;
}

[[noreturn]] void refuse(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
      throw http::Error(404, "no such file");
    case EXDEV:
      throw http::Error(403, "the path leads out of the root");
    case ELOOP:
      throw http::Error(403, "the path has too many symbolic links");
    case EACCES:
    case EPERM:
      throw http::Error(403, "the server may not read this file");
    case ENXIO:
    case ENODEV:
      throw http::Error(403, "not a regular file");
    default:
      const bool busy = error == EMFILE || error == ENFILE || error == ENOMEM || error == EAGAIN;
      throw http::Error(busy ? 503 : 500,
                        "cannot open the file: " + std::generic_category().message(error));
  }
}

/// From the decoded path: the target as sent might be an absolute URL with any host.
std::string locationWithSlash(const http::Request& request) {
  constexpr std::string_view kSafe =
      "/-._~ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string location;
  for (const char c : request.path()) {
    if (kSafe.find(c) != std::string_view::npos) {
      location += c;
    } else {
      location += {'%', kHex[(c >> 4) & 15], kHex[c & 15]};
    }
  }
  location += '/';
  if (!request.query().empty()) location.append("?").append(request.query());
  return location;
}

void serveFile(const File& root, const http::Request& request, http::Response& response) {
  const std::string_view path = request.path();
  if (path.find('\0') != std::string_view::npos) throw http::Error(400, "the path holds a NUL");
  if (path.find("/.") != std::string_view::npos) refuse(ENOENT);  // dotfiles, and . and ..

  const std::string_view relative = path.substr(kFilesPrefix.size());
  const std::string_view index = path.ends_with('/') ? kIndex : "";
  std::array<char, PATH_MAX> name;
  if (relative.size() + index.size() >= name.size()) refuse(ENAMETOOLONG);
  std::size_t size = relative.copy(name.data(), relative.size());
  size += index.copy(&name[size], index.size());
  name[size] = '\0';

  const Opened opened = blocking([&] { return openBeneath(root, name.data()); });
  if (opened.error != 0) refuse(opened.error);
  if (S_ISDIR(opened.info.st_mode) && index.empty()) {
    response.status(301).header("Location", locationWithSlash(request));
    return;
  }
  if (!S_ISREG(opened.info.st_mode)) refuse(ENXIO);
  response.header("Content-Type", contentTypeOf({name.data(), size}))
      .header("X-Content-Type-Options", "nosniff")
      .sendFile(opened.file.get(), 0, opened.info.st_size);
}

File openRoot(const std::string& path) {
  File root(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const int error = root ? openBeneath(root, ".").error : errno;
  if (root && (error == ENOSYS || error == EPERM)) {
    throw std::runtime_error(
        "--root needs openat2: Linux 5.6 or later, and a seccomp profile that allows it");
  }
  if (error != 0) throw std::system_error(error, std::generic_category(), "--root " + path);
  return root;
}

}  // namespace

http::Handler filesHandler(const std::string& root) {
  if (root.empty()) {
    return [](const http::Request&, http::Response&) {
      throw http::Error(404, "no files are served: start the server with --root DIR");
    };
  }
  return [directory = std::make_shared<const File>(openRoot(root))](const http::Request& request,
                                                                    http::Response& response) {
    serveFile(*directory, request, response);
  };
}

}  // namespace gort::handlers
