// Each handler lives in the file of its name; routes.cc gives them their paths.
#pragma once

#include <gort/http.h>

#include <string>

namespace gort::handlers {

/// For routes without a limit of their own. One that takes the whole body has the server's.
inline constexpr http::RouteOptions kEcho{.quick = true, .stream = true, .maxBody = SIZE_MAX};
inline constexpr http::RouteOptions kUpload{.stream = true, .maxBody = SIZE_MAX};

void echoBody(const http::Request& request, http::Response& response);
void echoBodyOrHead(const http::Request& request, http::Response& response);

void echoEachPiece(const http::Request& request, http::Response& response);  // in upload.cc
void upload(const http::Request& request, http::Response& response);

void block(const http::Request& request, http::Response& response);

http::Handler webSocketHandler(std::stop_token drain);
http::Handler cpuHandler();
http::Handler diskHandler(std::string scratch);

inline constexpr std::string_view kFilesPrefix = "/files/";
/// Throws: std::runtime_error if the root cannot be opened, or the kernel cannot confine to it.
http::Handler filesHandler(const std::string& root, bool dotfiles);
/// To the same path and query, with a slash after the path.
void redirectToDirectory(const http::Request& request, http::Response& response);

}  // namespace gort::handlers
