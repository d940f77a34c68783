// Each handler lives in the file of its name; routes.cc gives them their paths.
#pragma once

#include <gort/http.h>

#include <atomic>
#include <memory>
#include <string>

#include "site.h"

namespace gort::handlers {

void echoBody(const Site& site, const http::Request& request, http::Response& response);
void echoBodyOrHead(const Site& site, const http::Request& request, http::Response& response);

/// /echo, and every path that nothing else takes.
void addEchoes(http::Server& server, const std::shared_ptr<const Site>& site);

void block(const http::Request& request, http::Response& response);

http::Handler webSocketHandler(std::stop_token drain);
http::Handler cpuHandler();
/// The work of /cpu's default kind, until it is done or `stop` is set. Waits.
void computeFor(double ms, const std::atomic<bool>& stop);
http::Handler diskHandler(std::string scratch);

inline constexpr std::string_view kFilesPrefix = "/files/";
/// Throws: std::runtime_error if the root cannot be opened, or the kernel cannot confine to it.
http::Handler filesHandler(const std::string& root, bool dotfiles);
/// To the same path and query, with a slash after the path.
void redirectToDirectory(const http::Request& request, http::Response& response);

}  // namespace gort::handlers
