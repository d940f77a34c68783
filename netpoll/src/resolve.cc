#include "resolve.h"

#include <gort/internal/section.h>
#include <gort/runtime.h>
#include <netdb.h>

#include <charconv>

namespace gort::net::detail {
namespace {

class ResolverCategory final : public std::error_category {
 public:
  const char* name() const noexcept override { return "getaddrinfo"; }
  std::string message(int code) const override { return ::gai_strerror(code); }
};

Result<std::vector<Address>> lookUp(const std::string& host, std::uint16_t port, int flags) {
  static constinit const ResolverCategory kCategory;
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int code = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first);
  if (code == EAI_SYSTEM && errno != 0) return std::error_code(errno, std::generic_category());
  if (code != 0) return std::error_code(code, kCategory);
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(first, ::freeaddrinfo);
  std::vector<Address> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    addresses.emplace_back(*entry->ai_addr);
  }
  return addresses;
}

std::string_view withoutSpace(std::string_view text) noexcept {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace

std::optional<Result<Address>> parseUnixAddress(std::string_view text) noexcept {
  constexpr std::string_view kScheme = "unix:";
  text = withoutSpace(text);
  if (!text.starts_with(kScheme)) return std::nullopt;
  text.remove_prefix(kScheme.size());
  if (text.starts_with("///")) text.remove_prefix(2);  // as a URL
  sockaddr_un address{.sun_family = AF_UNIX};
  if (text.empty() || text == "@" || text.find('\0') != std::string_view::npos)
    return std::errc::invalid_argument;
  if (text.size() >= sizeof address.sun_path) return std::errc::filename_too_long;
  text.copy(address.sun_path, text.size());
  if (text[0] == '@') address.sun_path[0] = '\0';
  return Address(reinterpret_cast<const sockaddr&>(address));
}

Result<HostPort> splitHostPort(std::string_view text) {
  text = withoutSpace(text);
  HostPort split;
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    std::string_view host = text.substr(0, colon);
    if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
      host = host.substr(1, host.size() - 2);
    } else if (host.find_first_of(":[]/") != std::string_view::npos) {
      return std::errc::invalid_argument;
    }
    if (host.find('\0') != std::string_view::npos) return std::errc::invalid_argument;
    split.host = host;
    text.remove_prefix(colon + 1);
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), split.port);
  if (error != std::errc() || end != text.data() + text.size()) return std::errc::invalid_argument;
  return split;
}

Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port,
                                     const Deadline& by) {
  if (auto numeric = lookUp(host, port, AI_NUMERICHOST)) return numeric;
  const bool endless = by.at() == Clock::time_point::max() && !by.stopToken().stop_possible();
  if (endless || !gort::detail::inGoroutine())
    return blocking([&] { return lookUp(host, port, 0); });

  // getaddrinfo cannot be interrupted, so it runs in a goroutine that can be left behind.
  struct Query {
    Semaphore done{0};
    Result<std::vector<Address>> answer = std::errc::not_enough_memory;
  };
  const auto query = std::make_shared<Query>();
  go([query, host, port] {
    try {
      query->answer = blocking([&] { return lookUp(host, port, 0); });
    } catch (const std::bad_alloc&) {  // `answer` says so already
    }
    query->done.release();
  });
  if (const Result<> waited = query->done.acquire(by); !waited) return waited.error();
  return std::move(query->answer);
}

}  // namespace gort::net::detail
