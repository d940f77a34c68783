#include <gort/http.h>

#include "exchange.h"
#include "reply_writer.h"

namespace gort::http {

Response& Response::status(int code) {
  writer_.setStatus(code);
  return *this;
}

Response& Response::header(std::string_view name, std::string_view value) {
  writer_.addHeader(name, value);
  return *this;
}

Response& Response::contentLength(std::uint64_t size) {
  writer_.declareLength(size);
  return *this;
}

Response& Response::closeConnection() {
  writer_.closeConnection();
  return *this;
}

void Response::inform(int code) { writer_.inform(code); }

Stream Response::upgrade(std::string_view protocol) { return exchange_.upgrade(protocol); }

void Response::send(std::string_view body) { writer_.send(body); }

void Response::sendFile(int file, std::uint64_t offset, std::uint64_t count) {
  writer_.sendFile(file, offset, count);
}

bool Response::write(std::string_view part) { return writer_.write(part); }

bool Response::sleep(const Deadline& until) { return writer_.sleep(until); }

const std::atomic<bool>& Response::watchClient() { return writer_.watchClient(); }

}  // namespace gort::http
