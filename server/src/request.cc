#include <gort/http.h>
#include <gort/internal/http_text.h>
#include <gort/internal/multipart.h>
#include <gort/internal/split.h>

#include "exchange.h"

namespace gort::http {
namespace {

using detail::takeUntil;

std::optional<std::string> decodeQueryPart(std::string_view text) {
  std::string decoded(text.size(), '\0');
  const auto size = detail::percentDecode(text, detail::Plus::kIsSpace, decoded.data());
  if (!size) return std::nullopt;
  decoded.resize(*size);
  return decoded;
}

[[noreturn]] void rejectParam(std::string_view name) {
  constexpr std::size_t kLongestShown = 100;
  throw Error(400, std::string(name.substr(0, kLongestShown)) + " has a broken percent escape");
}

std::optional<std::string> findParam(std::string_view text, std::string_view name) {
  while (!text.empty()) {
    std::string_view pair = takeUntil(text, '&');
    if (decodeQueryPart(takeUntil(pair, '=')) != name) continue;
    if (auto value = decodeQueryPart(pair)) return value;
    rejectParam(name);
  }
  return std::nullopt;
}

std::optional<std::string_view> findField(std::span<const Header> fields,
                                          std::string_view name) noexcept {
  for (const Header& field : fields) {
    if (detail::equalsIgnoreCase(field.name, name)) return field.value;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Param> parseForm(std::string_view text) {
  std::vector<Param> params;
  while (!text.empty()) {
    std::string_view pair = takeUntil(text, '&');
    if (pair.empty()) continue;
    if (params.size() == detail::kMostParams) {
      throw Error(400, "more than " + std::to_string(detail::kMostParams) + " parameters");
    }
    const std::string_view rawName = takeUntil(pair, '=');
    auto name = decodeQueryPart(rawName);
    auto value = decodeQueryPart(pair);
    if (!name || !value) rejectParam(rawName);
    params.push_back({std::move(*name), std::move(*value)});
  }
  return params;
}

std::string_view Request::method() const noexcept { return exchange_.message().method; }
std::string_view Request::target() const noexcept { return exchange_.message().target; }
std::string_view Request::path() const noexcept { return exchange_.message().path; }
std::string_view Request::query() const noexcept { return exchange_.message().query; }
std::span<const Header> Request::headers() const noexcept { return exchange_.message().headers; }
std::string_view Request::head() const noexcept { return exchange_.message().head; }
std::string_view Request::body() const { return readsBody_ ? exchange_.body() : ""; }
std::string_view Request::pattern() const noexcept { return exchange_.pattern(); }
Clock::time_point Request::readAt() const noexcept { return exchange_.readAt(); }
std::stop_token Request::stopToken() const { return exchange_.stopToken(); }
net::Address Request::peer() const noexcept { return exchange_.carrier().transport.peer(); }
net::Address Request::socketPeer() const noexcept {
  return exchange_.carrier().transport.socket().peerAddress();
}
net::Address Request::local() const noexcept {
  return exchange_.carrier().transport.socket().localAddress();
}
std::optional<tls::Details> Request::tls() const { return exchange_.carrier().transport.details(); }
bool Request::secure() const noexcept { return exchange_.carrier().transport.secure(); }
std::vector<Param> Request::params() const { return parseForm(exchange_.message().query); }

std::string_view Request::version() const noexcept { return exchange_.message().versionText(); }

std::string_view Request::host() const noexcept {
  const std::string_view authority = detail::authorityOf(exchange_.message().target);
  return authority.empty() ? header("host").value_or("") : authority;
}

bool Request::offersUpgrade(std::string_view protocol) const noexcept {
  return detail::offersUpgrade(exchange_.message(), protocol);
}

std::string_view Request::pathValue(std::string_view name) const noexcept {
  const detail::Route* route = exchange_.route();
  return route != nullptr ? route->pattern.valueOf(name, exchange_.message()) : "";
}

std::optional<std::string> Request::param(std::string_view name) const {
  return findParam(query(), name);
}

std::optional<std::string> Request::formValue(std::string_view name) const {
  const std::string_view type = header("Content-Type").value_or("");
  const std::string_view media = detail::firstItem(type, ';');
  if (detail::equalsIgnoreCase(media, "application/x-www-form-urlencoded"))
    return findParam(body(), name);
  if (!detail::equalsIgnoreCase(media, "multipart/form-data")) return std::nullopt;
  const std::string_view whole = body();
  detail::Reservation memory(*this);
  for (const detail::Part& part : detail::parseMultipart(type, whole, memory)) {
    if (part.name == name) return std::string(part.content);
  }
  return std::nullopt;
}

std::optional<std::string_view> Request::cookie(std::string_view name) const noexcept {
  for (const Header& field : headers()) {
    if (!detail::equalsIgnoreCase(field.name, "Cookie")) continue;
    for (std::string_view rest = field.value; !rest.empty();) {
      std::string_view value = takeUntil(rest, ';');
      if (detail::trimmed(takeUntil(value, '=')) != name) continue;
      value = detail::trimmed(value);
      const bool quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
      return quoted ? value.substr(1, value.size() - 2) : value;
    }
  }
  return std::nullopt;
}

Result<std::size_t> Request::read(std::span<char> into, const Deadline& by) const {
  if (!readsBody_) return std::errc::operation_canceled;
  return exchange_.read(into, by);
}

std::span<const Header> Request::trailers() const noexcept { return exchange_.trailers(); }

std::optional<std::string_view> Request::trailer(std::string_view name) const noexcept {
  return findField(trailers(), name);
}

void Request::attachValue(const std::type_info& type, std::shared_ptr<void> value) const {
  exchange_.attach(type, std::move(value));
}

void* Request::findValue(const std::type_info& type) const noexcept { return exchange_.find(type); }

std::optional<std::string_view> Request::header(std::string_view name) const noexcept {
  return findField(headers(), name);
}

}  // namespace gort::http
