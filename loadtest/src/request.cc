#include "request.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <random>
#include <stdexcept>

namespace gort::load {
namespace {

bool isToken(std::string_view text) {
  constexpr std::string_view kMarks = "!#$%&'*+-.^_`|~";
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || kMarks.find(c) != kMarks.npos;
  });
}

std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

using Field = Request::Field;

bool isNamed(const Field& field, std::string_view name) { return lowered(field.name) == name; }

const Field* find(const std::vector<Field>& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& it) { return isNamed(it, name); });
  return found != fields.end() ? &*found : nullptr;
}

Field splitHeader(const std::string& header) {
  if (header.find_first_of("\r\n") != std::string::npos) {
    throw std::invalid_argument("--header: a header cannot hold a line break");
  }
  const std::size_t colon = header.find(':');
  if (colon == std::string::npos || !isToken(header.substr(0, colon))) {
    throw std::invalid_argument("--header: '" + header + "' is not of the form 'Name: value'");
  }
  Field field{header.substr(0, colon), header.substr(colon + 1)};
  field.value.erase(0, field.value.find_first_not_of(" \t"));
  field.value.erase(field.value.find_last_not_of(" \t") + 1);
  if (isNamed(field, "content-length") ||
      (isNamed(field, "transfer-encoding") && lowered(field.value) != "chunked")) {
    throw std::invalid_argument("--header: leave out " + lowered(field.name) +
                                "; it follows from the body");
  }
  return field;
}

std::string basicCredentials(const std::string& text) {
  std::vector<unsigned char> digits(text.size() / 3 * 4 + 5);
  EVP_EncodeBlock(digits.data(), reinterpret_cast<const unsigned char*>(text.data()),
                  static_cast<int>(text.size()));
  return std::string("Basic ") + reinterpret_cast<const char*>(digits.data());
}

constexpr std::size_t kChunk = std::size_t{16} << 10;

std::string sizeLine(std::string_view rest) {
  char digits[16];
  const std::size_t size = std::min(rest.size(), kChunk);
  return std::string(digits, std::to_chars(digits, std::end(digits), size, 16).ptr) + "\r\n";
}

/// Without the first size line, so that the stamp is at its start.
std::string inChunks(std::string_view body) {
  std::string framed;
  while (!body.empty()) {
    framed.append(body.substr(0, kChunk)).append("\r\n");
    body.remove_prefix(std::min(body.size(), kChunk));
    framed += sizeLine(body);
  }
  return framed += "\r\n";
}

}  // namespace

Stamp stampFor(std::uint64_t number) {
  Stamp stamp;
  for (char& digit : stamp) {
    digit = "0123456789abcdef"[number % 16];
    number /= 16;
  }
  return stamp;
}

std::string generateBody(std::size_t size) {
  std::minstd_rand random;
  std::string body(size, ' ');
  for (char& c : body) c = static_cast<char>('a' + random() % 26);
  return body;
}

Request::Request(RequestSpec spec) : method_(std::move(spec.method)) {
  const bool hasBody = spec.body.has_value();
  if (method_.empty()) method_ = hasBody ? "POST" : "GET";
  if (!isToken(method_)) throw std::invalid_argument("--method: '" + method_ + "' is no method");
  if (isHead() && spec.echo == EchoCheck::kOn) {
    throw std::invalid_argument("--echo on: a reply to HEAD has no body to check");
  }
  body_ = std::make_shared<const std::string>(std::move(spec.body).value_or(""));
  stampSize_ = spec.stamped ? std::min(body_->size(), Stamp{}.size()) : 0;
  if (spec.echo == EchoCheck::kOn || (hasBody && !isHead())) echo_ = spec.echo;

  std::ranges::transform(spec.headers, std::back_inserter(given_), splitHeader);
  framed_ = body_;
  if (const bool named = find(given_, "transfer-encoding") != nullptr; named || spec.chunked) {
    if (!named) given_.push_back({"Transfer-Encoding", "chunked"});
    firstChunk_ = sizeLine(*body_);
    framed_ = std::make_shared<const std::string>(inChunks(*body_));
  } else if (hasBody || method_ == "POST" || method_ == "PUT" || method_ == "PATCH") {
    given_.push_back({"Content-Length", std::to_string(body_->size())});
  }
  asksToClose_ = std::ranges::any_of(given_, [](const Field& field) {
    return isNamed(field, "connection") && lowered(field.value).find("close") != std::string::npos;
  });
  aimAt(spec.url);
}

Request Request::withUrl(const Url& url) const {
  Request other = *this;
  other.aimAt(url);
  return other;
}

void Request::aimAt(const Url& url) {
  expectsEcho_ = echo_ == EchoCheck::kOn || (echo_ == EchoCheck::kAuto && url.path == "/echo");
  std::vector<Field> all = given_;
  if (find(all, "host") == nullptr) all.insert(all.begin(), {"Host", url.authority});
  if (!url.credentials.empty() && find(all, "authorization") == nullptr) {
    all.push_back({"Authorization", basicCredentials(url.credentials)});
  }
  head_ = method_ + " " + url.target + " HTTP/1.1\r\n";
  fields_ = {{":method", method_},
             {":scheme", url.scheme()},
             {":authority", find(all, "host")->value},
             {":path", url.target}};
  constexpr std::string_view kOnlyInHttp1[] = {
      "connection", "host", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade"};
  for (const auto& [name, value] : all) {
    head_.append(name).append(": ").append(value).append("\r\n");
    if (std::ranges::count(kOnlyInHttp1, lowered(name)) == 0)
      fields_.push_back({lowered(name), value});
  }
  head_.append("\r\n").append(firstChunk_);
}

std::array<std::string_view, 3> Request::pieces(const Stamp& stamp) const {
  return {head_, std::string_view(stamp.data(), stampSize_),
          std::string_view(*framed_).substr(stampSize_)};
}

std::size_t Request::copyBody(const Stamp& stamp, std::size_t offset, std::span<char> into) const {
  const std::size_t size = body_->copy(into.data(), into.size(), offset);
  for (std::size_t i = 0; offset + i < stampSize_ && i < size; ++i) into[i] = stamp[offset + i];
  return size;
}

bool Request::bodyHolds(const Stamp& stamp, std::size_t offset, std::string_view bytes) const {
  if (offset + bytes.size() > body_->size()) return false;
  for (; offset < stampSize_ && !bytes.empty(); ++offset, bytes.remove_prefix(1)) {
    if (bytes.front() != stamp[offset]) return false;
  }
  return std::string_view(*body_).substr(offset).starts_with(bytes);
}

}  // namespace gort::load
