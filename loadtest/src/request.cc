#include "request.h"

#include <algorithm>
#include <cctype>
#include <map>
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

/// Checks the user's headers, and returns them in lower case, by name.
std::map<std::string, std::string> indexHeaders(const std::vector<std::string>& headers) {
  std::map<std::string, std::string> index;
  for (const std::string& header : headers) {
    if (header.find_first_of("\r\n") != std::string::npos) {
      throw std::invalid_argument("--header: a header cannot hold a line break");
    }
    const std::size_t colon = header.find(':');
    const std::string name = lowered(header.substr(0, colon));
    if (colon == std::string::npos || !isToken(name)) {
      throw std::invalid_argument("--header: '" + header + "' is not of the form 'Name: value'");
    }
    if (name == "content-length" || name == "transfer-encoding") {
      throw std::invalid_argument("--header: leave out " + name + "; it follows from the body");
    }
    index[name] += lowered(header.substr(colon + 1));
  }
  return index;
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

  auto given = indexHeaders(spec.headers);
  hasOwnHost_ = given.contains("host");
  for (const std::string& header : spec.headers) fields_ += header + "\r\n";
  if (hasBody || method_ == "POST" || method_ == "PUT" || method_ == "PATCH") {
    fields_ += "Content-Length: " + std::to_string(body_->size()) + "\r\n";
  }
  asksToClose_ = given["connection"].find("close") != std::string::npos;
  aimAt(spec.url);
}

Request Request::withUrl(const Url& url) const {
  Request other = *this;
  other.aimAt(url);
  return other;
}

void Request::aimAt(const Url& url) {
  expectsEcho_ = echo_ == EchoCheck::kOn || (echo_ == EchoCheck::kAuto && url.path == "/echo");
  head_ = method_ + " " + url.target + " HTTP/1.1\r\n";
  if (!hasOwnHost_) head_ += "Host: " + url.authority + "\r\n";
  head_ += fields_ + "\r\n";
}

std::array<std::string_view, 3> Request::pieces(const Stamp& stamp) const {
  return {head_, std::string_view(stamp.data(), stampSize_),
          std::string_view(*body_).substr(stampSize_)};
}

bool Request::bodyHolds(const Stamp& stamp, std::size_t offset, std::string_view bytes) const {
  if (offset + bytes.size() > body_->size()) return false;
  for (; offset < stampSize_ && !bytes.empty(); ++offset, bytes.remove_prefix(1)) {
    if (bytes.front() != stamp[offset]) return false;
  }
  return std::string_view(*body_).substr(offset).starts_with(bytes);
}

}  // namespace gort::load
