#include "listeners.h"

#include <systemd/sd-daemon.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

namespace gort::app {
namespace {

net::Listener listenOn(const char* flag, const std::string& address) {
  auto listener = net::listen(address);
  if (listener) return std::move(*listener);
  const std::string cause =
      listener.error() == std::errc::invalid_argument
          ? "expected HOST:PORT, [IPv6]:PORT, :PORT or PORT, up to 65535, or unix:PATH"
          : listener.error().message();
  throw std::runtime_error("cannot listen on " + address + " (" + flag + "): " + cause);
}

std::optional<net::Listener> listenForAdmin(const std::optional<std::string>& address) {
  if (address == "off") return std::nullopt;
  if (address) return listenOn("--admin", *address);
  if (auto usual = net::listen(kDefaultAdmin)) return std::move(*usual);
  return listenOn("--admin", "127.0.0.1:0");
}

// One for each descriptor from SD_LISTEN_FDS_START on.
std::vector<std::string> namesOfPassedSockets() {
  char** names = nullptr;
  const int count = ::sd_listen_fds_with_names(/*unset_environment=*/1, &names);
  if (count < 0) {
    throw std::system_error(-count, std::generic_category(),
                            "cannot take the sockets of LISTEN_FDS");
  }
  std::vector<std::string> all;
  for (int i = 0; i < count; ++i) {
    all.emplace_back(names[i]);
    std::free(names[i]);
  }
  std::free(names);
  return all;
}

}  // namespace

Listeners openListeners(const Config& config) {
  std::optional<net::Listener> main;
  std::optional<net::Listener> admin;
  for (int descriptor = SD_LISTEN_FDS_START; const std::string& name : namesOfPassedSockets()) {
    std::optional<net::Listener>& place = name == "admin" ? admin : main;
    const std::string refusal = "cannot serve the passed socket " + name + ": ";
    if (place) throw std::runtime_error(refusal + "only one may be passed, and one named admin");
    auto adopted = net::adoptListener(descriptor++);
    if (!adopted) throw std::runtime_error(refusal + "it is no listening TCP or Unix socket");
    place = std::move(*adopted);
  }
  std::vector<Listeners::Main> all;
  if (main) {
    all.push_back({std::move(*main), config.listen.front()});
  } else {
    for (const Port& port : config.listen)
      all.push_back({listenOn("--listen", port.address), port});
  }
  if (!admin) admin = listenForAdmin(config.admin);
  return {std::move(all), std::move(admin)};
}

}  // namespace gort::app
