#include "fuzz/oracles.h"

#include <algorithm>

#include "fuzz/reference.h"
#include "fuzz/require.h"
#include "json.h"

namespace gort::fuzz {
namespace {

bool holdsAny(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return text.find(word) < text.size(); });
}

/// Errs towards yes.
bool isLeftToChance(const std::string& target) {
  const std::string text = unescaped(target);
  const std::string query = target.substr(std::min(target.find_first_of("?#"), target.size()));
  return holdsAny(text,
                  {"?size=", "&size=", "/sse", "/uuid", "/unstable", "/digest-auth", "/cache"}) ||
         (holdsAny(text, {"bytes/"}) && query != "?seed=1") ||
         (holdsAny(text, {"close="}) && query != "?close=true") ||
         (holdsAny(text, {"status"}) && holdsAny(text, {":", ","}));
}

bool closes(const Message& reply) {
  const auto options = reply.values("Connection");
  return std::count(options.begin(), options.end(), "close") > 0;
}

bool leavesBodyUnread(const Logged& logged) {
  const bool overBudget = logged.status == 503 && holdsAny(logged.target, {"upload"});
  return logged.bytesReceived == 0 &&
         (logged.status == 405 || overBudget || holdsAny(logged.target, {"duplex"}));
}

void checkAnswer(const Message& request, const Message& reply, const Logged& logged) {
  require(request.line.starts_with(logged.method + ' '), "the method is the request's",
          logged.method, request.line);
  require(logged.bytesReceived == request.body.size() || leavesBodyUnread(logged),
          "the log has the body's size", request.line);
  require(statusOf(reply) != 500 || holdsAny(unescaped(logged.target), {"500", "unstable"}),
          "a 500 comes only to order", request.line);
  if (request.line.ends_with("HTTP/1.0")) {
    require(reply.values("Transfer-Encoding").empty(), "HTTP/1.0 gets no chunks", request.line);
  }
  if (logged.method == "HEAD") return;
  if (logged.target == "/upload") {
    const std::string expected = statusOf(reply) == 503
                                     ? "the memory budget of"
                                     : ": " + std::to_string(request.body.size()) + '\n';
    require(holdsAny(reply.body, {expected}), "an upload is counted", reply.body);
  }
  if (logged.target == "/echo" || logged.target == "/echo?duplex=true" ||
      (logged.target == "/" && !request.body.empty())) {
    require(statusOf(reply) == 200 && reply.body == request.body, "an echo is the body", reply.body,
            request.body);
  }
  const std::string path = logged.target.substr(0, logged.target.find('?'));
  if (logged.method != "OPTIONS" && logged.status <= 400 &&
      (path == "/anything" || path == "/headers")) {
    require(!handlers::findJsonFault(reply.body), "httpbin answers in JSON", reply.body);
  }
}

/// The data of whole messages, each followed by its type.
struct Messages {
  void add(const Frame& frame) {
    if (frame.opcode > 2) return;
    if (frame.opcode != 0) type = frame.opcode;
    begun += frame.payload;
    if (frame.final) whole += std::exchange(begun, {}) + " (type " + std::to_string(type) + ")";
  }

  std::string whole;
  std::string begun;
  int type = 0;
};

void checkWebSocket(std::string_view input, std::string_view output) {
  Messages sent;
  while (const auto frame = takeFrame(input)) sent.add(*frame);
  Messages echoed;
  bool closed = false;
  while (const auto frame = takeFrame(output)) {
    require(!closed, "no frame follows a close");
    closed = frame->opcode == 8;
    const bool control = (closed || frame->opcode == 10) && frame->final;
    require(!frame->masked && (frame->opcode <= 2 || (control && frame->payload.size() <= 125)),
            "a frame is well-formed", frame->payload);
    echoed.add(*frame);
  }
  require(output.empty() && echoed.begun.empty(), "frames and messages are whole", output);
  require(closed ? sent.whole.starts_with(echoed.whole) : sent.whole == echoed.whole,
          "messages come back, up to a close", echoed.whole, sent.whole);
}

std::string timeless(const Message& reply) {
  std::string text(reply.line);
  for (const auto& [name, value] : reply.headers) {
    if (name == "Date" || name == "Server-Timing") continue;
    text.append("|").append(name).append(": ").append(value);
  }
  return text + '|' + reply.body;
}

}  // namespace

std::vector<std::string> judge(const Conversation& conversation) {
  std::string_view input = conversation.input;
  std::string_view output = conversation.output;
  std::vector<std::string> replies;
  bool certain = true;
  bool open = true;
  for (const Logged& logged : conversation.log) {
    require(open, "no reply follows a close", output);
    if (logged.cut) {
      require(logged.refused && &logged == &conversation.log.back() &&
                  holdsAny(logged.target, {"duplex"}),
              "only a stream whose request is at fault is cut", logged.target);
      return replies;
    }
    Message reply = takeReply(output, logged.method == "HEAD");
    const bool continued = statusOf(reply) == 100;
    if (continued) reply = takeReply(output, logged.method == "HEAD");
    require(statusOf(reply) == logged.status && reply.body.size() == logged.bytesSent,
            "the log has the reply's status and size", reply.line);
    open = !closes(reply) && logged.status != 101;
    if (logged.refused) {
      require(logged.status >= 400 && !open, "a refusal is an error, and closes", reply.line);
    } else {
      Message request = takeRequestHead(input);
      // Nobody has checked it. But if a request follows, both readings must agree on where.
      if (leavesBodyUnread(logged) && &logged == &conversation.log.back() &&
          (logged.method == "HEAD" || logged.status >= 400)) {
        input = {};
      } else {
        takeBody(input, request);
      }
      require(!continued || !request.values("Expect").empty(), "100 Continue was asked for");
      checkAnswer(request, reply, logged);
      certain = certain && !isLeftToChance(logged.target) &&
                !holdsAny(reply.body, {"\r\nContent-Range: "});  // parts have a random boundary
    }
    if (certain) replies.push_back(timeless(reply));
    if (logged.status != 101) continue;
    checkWebSocket(input, output);
    if (certain) replies.emplace_back(output);
    output = {};
  }
  require(output.empty(), "nothing follows the last reply", output);
  require(!open || input.find_first_not_of("\r\n") == std::string_view::npos,
          "every request gets a reply", input);
  return replies;
}

}  // namespace gort::fuzz
