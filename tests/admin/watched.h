// A server with gort::admin on it.
#pragma once

#include <gort/admin.h>

#include <nlohmann/json.hpp>

#include "http/harness.h"

namespace gort::admin::test {

using namespace std::chrono_literals;
using namespace http::test;
using http::Request;
using http::Response;
using Json = nlohmann::json;

class Watched : public ServerTest {
 protected:
  void startWatched(Options options = {}) {
    options.address = "127.0.0.1:0";
    adminPort_ = admin::start(server(), std::move(options)).address()->port();
    start();
  }

  std::uint16_t adminPort() const { return adminPort_; }
  Reply ask(const std::string& target, const std::string& method = "GET") const {
    return Client(adminPort_)
        .withoutTls()
        .send(method + ' ' + target + " HTTP/1.0\r\n\r\n")
        .reply();
  }
  Json find(const std::string& query) const {
    return Json::parse(ask("/debug/requests?" + query).body).at("requests");
  }

 private:
  std::uint16_t adminPort_ = 0;
};

}  // namespace gort::admin::test
