// /files/ serves what lies under --root.
#include <array>
#include <climits>
#include <memory>
#include <system_error>

#include "content_type.h"
#include "file_root.h"
#include "handlers.h"
#include "selection.h"
#include "shared_reads.h"

namespace gort::handlers {
namespace {

constexpr std::string_view kIndex = "index.html";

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

void sendFound(const SharedReads::Found& found, std::string_view type, const http::Request& request,
               http::Response& response) {
  const auto& [reading, opened] = found;
  const FileVersion& version = reading ? reading->version : *opened.version;
  const std::uint64_t size = reading ? reading->content.size() : opened.size;
  const Selection selection =
      selectBytes(request, {version.etag(), version.lastModified(), version.modified()}, size);
  const auto [status, offset, count] = selection;
  if (status == 412) throw http::Error(412, "the file does not meet the request's condition");
  response.status(status);
  if (status == 416) {
    response.header("Content-Range", contentRange(selection, size))
        .header("Content-Type", "text/plain; charset=utf-8")
        .send("the range holds no byte of the file\n");
    return;
  }
  // Without no-cache, a browser guesses a lifetime from Last-Modified and shows a stale copy.
  response.header("ETag", version.etag()).header("Cache-Control", "no-cache");
  if (status == 304) return;
  if (status == 206) response.header("Content-Range", contentRange(selection, size));
  response.header("Last-Modified", version.lastModified())
      .header("Accept-Ranges", "bytes")
      .header("Content-Type", type)
      .header("X-Content-Type-Options", "nosniff");
  if (reading) {
    response.send(std::string_view(reading->content).substr(offset, count));
  } else {
    response.sendFile(opened.file->get(), offset, count);
  }
}

/// Whether a part of the path is `.` or `..`, or else starts with a dot and is not to be served.
bool isHidden(std::string_view path, bool dotfiles) noexcept {
  constexpr auto kNowhere = std::string_view::npos;
  if (!dotfiles) return path.find("/.") != kNowhere;
  return path.find("/./") != kNowhere || path.find("/../") != kNowhere || path.ends_with("/.") ||
         path.ends_with("/..");
}

void serveFile(SharedReads& files, bool dotfiles, const http::Request& request,
               http::Response& response) {
  const std::string_view path = request.path();
  if (path.find('\0') != std::string_view::npos) throw http::Error(400, "the path holds a NUL");
  if (isHidden(path, dotfiles)) refuse(ENOENT);

  const std::string_view relative = path.substr(kFilesPrefix.size());
  const std::string_view index = path.ends_with('/') ? kIndex : "";
  std::array<char, PATH_MAX> name;
  if (relative.size() + index.size() >= name.size()) refuse(ENAMETOOLONG);
  std::size_t size = relative.copy(name.data(), relative.size());
  size += index.copy(&name[size], index.size());
  name[size] = '\0';

  const SharedReads::Found found =
      files.find(name.data(), request.readAt(), request.version() != "HTTP/2.0");
  if (const FileRoot::Opened& opened = found.opened; !found.reading) {
    if (!opened.file) refuse(opened.error);
    if (S_ISDIR(opened.mode) && index.empty()) {
      redirectToDirectory(request, response);
      return;
    }
    if (!S_ISREG(opened.mode)) refuse(ENXIO);
  }
  sendFound(found, contentTypeOf({name.data(), size}), request, response);
}

}  // namespace

void redirectToDirectory(const http::Request& request, http::Response& response) {
  response.status(301).header("Location", locationWithSlash(request));
}

http::Handler filesHandler(const std::string& root, bool dotfiles) {
  if (root.empty()) {
    return [](const http::Request&, http::Response&) {
      throw http::Error(404, "no files are served: start the server with --root DIR");
    };
  }
  return [files = std::make_shared<SharedReads>(root), dotfiles](const http::Request& request,
                                                                 http::Response& response) {
    serveFile(*files, dotfiles, request, response);
  };
}

}  // namespace gort::handlers
