#include <gort/http.h>

#include "exchange.h"

namespace gort::http {

Response& Response::status(int code) {
  const auto held = reply_.hold();
  reply_.setStatus(code);
  return *this;
}

int Response::status() const {
  const auto held = reply_.hold();
  return reply_.status();
}

Response& Response::header(std::string_view name, std::string_view value) {
  const auto held = reply_.hold();
  reply_.addHeader(name, value);
  return *this;
}

Response& Response::trailer(std::string_view name, std::string_view value) {
  const auto held = reply_.hold();
  reply_.addTrailer(name, value);
  return *this;
}

Response& Response::contentLength(std::uint64_t size) {
  const auto held = reply_.hold();
  reply_.declareLength(size);
  return *this;
}

Response& Response::closeConnection() {
  const auto held = reply_.hold();
  reply_.closeConnection();
  return *this;
}

void Response::inform(int code) {
  const auto held = reply_.hold();
  reply_.inform(code);
}

Stream Response::upgrade(std::string_view protocol) { return exchange_.upgrade(protocol); }

void Response::send(std::string_view body) {
  exchange_.settleInvitation(false);
  const auto held = reply_.hold();
  reply_.send(body);
}

void Response::sendFile(int file, std::uint64_t offset, std::uint64_t count) {
  exchange_.settleInvitation(false);
  const auto held = reply_.hold();
  reply_.sendFile(file, offset, count);
}

bool Response::write(std::string_view part) {
  // A handler that answers with success may well read afterwards.
  exchange_.settleInvitation(status() < 300);
  auto held = reply_.hold();
  const bool goesOn = reply_.write(part);
  const bool failed = reply_.failed();
  held = {};
  exchange_.noteWrite(failed);
  return goesOn;
}

bool Response::sleep(const Deadline& until) { return exchange_.sleep(until); }

const std::atomic<bool>& Response::watchClient() {
  exchange_.watchClientIfThreaded();
  const auto held = reply_.hold();
  return reply_.watchClient();
}

}  // namespace gort::http
