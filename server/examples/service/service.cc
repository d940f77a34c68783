// Usage: API_TOKEN=secret service BACKEND_URL ADDRESS... With TLS_PEM set, the last has TLS.
#include <curl/curl.h>
#include <gort/admin.h>

#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

using namespace gort::http;
using namespace std::chrono_literals;
using Json = nlohmann::json;

struct Caller {
  std::string name;
};

void sendJson(Response& response, const Json& json) {
  response.header("Content-Type", "application/json")
      .send(json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

// Like curl_easy_perform, but its sockets wait on the netpoller, so it keeps no thread.
CURLcode performParked(CURL* easy, const std::stop_token& stop) {
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi(curl_multi_init(),
                                                                    curl_multi_cleanup);
  using Files = std::vector<pollfd>;
  Files files;
  const curl_socket_callback watch = [](CURL*, int fd, int what, void* list, void*) {
    std::erase_if(*static_cast<Files*>(list), [fd](const pollfd& it) { return it.fd == fd; });
    const auto events =
        short((what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0));
    if (what != CURL_POLL_REMOVE) static_cast<Files*>(list)->push_back({fd, events, 0});
    return 0;
  };
  curl_multi_setopt(multi.get(), CURLMOPT_SOCKETFUNCTION, watch);
  curl_multi_setopt(multi.get(), CURLMOPT_SOCKETDATA, &files);
  curl_multi_add_handle(multi.get(), easy);
  int running = 1;
  for (long ms = 0; running > 0 && !stop.stop_requested(); curl_multi_timeout(multi.get(), &ms)) {
    const auto ready = gort::net::poll(files, {ms < 0 ? 1000ms : ms * 1ms, stop});
    const int fd = ready ? std::ranges::find_if(files, &pollfd::revents)->fd : CURL_SOCKET_TIMEOUT;
    curl_multi_socket_action(multi.get(), fd, 0, &running);
  }
  const CURLMsg* done = curl_multi_info_read(multi.get(), &running);
  const CURLcode code = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl_multi_remove_handle(multi.get(), easy);
  return code;
}

std::string fetch(const std::string& url, const Request& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy(curl_easy_init(),
                                                                 curl_easy_cleanup);
  std::string body;
  const curl_write_callback keep = [](char* bytes, std::size_t, std::size_t size, void* into) {
    return static_cast<std::string*>(into)->append(bytes, size), size;
  };
  curl_easy_setopt(easy.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(easy.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy.get(), CURLOPT_TIMEOUT, 60L);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEFUNCTION, keep);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEDATA, &body);
  // The plain call works too: it blocks its thread, and the P goes to another.
  const CURLcode code = request.param("plain") ? curl_easy_perform(easy.get())
                                               : performParked(easy.get(), request.stopToken());
  if (code != CURLE_OK) throw Error(502, curl_easy_strerror(code));
  return body;
}

int main(int argc, char** argv) try {
  const char *token = std::getenv("API_TOKEN"), *pem = std::getenv("TLS_PEM");
  if (argc < 3 || token == nullptr || *token == '\0')
    throw std::runtime_error("usage: API_TOKEN=secret service BACKEND_URL ADDRESS...");
  curl_global_init(CURL_GLOBAL_DEFAULT);
  std::mutex lock;
  std::map<std::string, std::string, std::less<>> users;
  Server server;

  server.onError([](const Request&, Response& response, const Error& error) {
    sendJson(response, {{"status", error.status()}, {"error", error.what()}});
  });
  server.use("/api", [&](const Request& request, Response& response, const Handler& next) {
    if (request.header("Authorization") != std::string("Bearer ") + token) {
      response.header("WWW-Authenticate", "Bearer");
      throw Error(401, "sign in first");
    }
    request.attach(Caller{std::string(request.cookie("user").value_or("guest"))});
    next(request, response);
  });

  const auto putUser = [&](const Request& request, Response& response) {
    const auto name = request.formValue("name");
    if (!name) throw Error(400, "the form has no name");
    const std::lock_guard held(lock);
    users[std::string(request.pathValue("id"))] = *name;
    response.status(204);
  };
  server.route("PUT /api/users/{id}", putUser, {.maxBody = 4096});
  server.route("GET /api/users/{id}", [&](const Request& request, Response& response) {
    std::unique_lock held(lock);
    const auto user = users.find(request.pathValue("id"));
    if (user == users.end()) throw Error(404, "no such user");
    const Json json{{"name", user->second}, {"asked_by", request.find<Caller>()->name}};
    held.unlock();
    sendJson(response, json);
  });

  const auto countBlob = [](const Request& request, Response& response) {
    std::uint64_t bytes = 0;
    char piece[64 << 10];
    while (const std::size_t size = request.read(piece).value()) bytes += size;
    response.trailer("X-Checksum", request.trailer("X-Checksum").value_or("none"));
    sendJson(response, {{"path", request.pathValue("path")}, {"bytes", bytes}});
  };
  server.route("PUT /api/blobs/{path...}", countBlob,
               {.stream = true, .maxBody = std::size_t{8} << 30});

  const auto relay = [&](const Request& request, Response& response) {
    response.send(fetch(argv[1], request));
  };
  server.route("GET /api/backend", relay, {.timeout = 50s});
  server.route("GET /api/backend/hurried", relay, {.timeout = 200ms});

  for (int i = 2; i < argc; ++i) {
    std::optional<gort::tls::Identity> identity;
    if (pem != nullptr && i == argc - 1) identity.emplace(pem);
    const gort::net::Address address = server.listen(argv[i], {identity});
    std::cout << "listening on " << address.toString() << std::endl;
  }
  const auto countUsers = [&] {
    const std::lock_guard held(lock);
    return static_cast<double>(users.size());
  };
  const auto& admin =
      gort::admin::start(server, {.metrics = {{"users", "Users known.", countUsers}}});
  std::cout << "admin on " << admin.address()->toString() << std::endl;
  return server.serveUntilSignal();
} catch (const std::exception& error) {
  std::cerr << "service: " << error.what() << '\n';
  return 1;
}
