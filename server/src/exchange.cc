#include "exchange.h"

#include <gort/internal/delay.h>

#include <algorithm>
#include <exception>
#include <new>
#include <string>

#include "linger.h"

namespace gort::http::detail {
namespace {

using Step = RequestParser::Step;

constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";

}  // namespace

Exchange::Exchange(ServerState& server, Transport& transport, Cutoff& cutoff,
                   Roster::Entry& entry) noexcept
    : server_(server),
      transport_(transport),
      cutoff_(cutoff),
      entry_(entry),
      output_(transport, clock_, server.counters),
      writer_(output_, clock_, cutoff),
      parser_(server.options.maxHeader, server.options.maxBody, server.memory) {}

Exchange::Outcome Exchange::run(std::optional<Clock::time_point> firstHeadBy) {
  const auto size = transport_.tryRead(parser_.space());
  if (!size && size.error() == std::errc::operation_would_block) return Outcome::kNothing;
  if (!size || *size == 0) return Outcome::kEnded;
  commit(*size);
  queued_ = gort::detail::takeSchedulingDelay();
  clock_.refresh();
  headBy_ = firstHeadBy;
  Refusal refusal;  // sent below: the reply waits, which is cheaper outside a catch block
  try {
    return serveRequests();
  } catch (const Error& overBudget) {
    refusal = {overBudget.status(), overBudget.what()};
  } catch (const std::bad_alloc&) {
    refusal = {503, "out of memory"};
  }
  refuse(refusal, refusal.status == 503 ? Problem::Source::kSystem : Problem::Source::kClient);
  return Outcome::kClosed;
}

Exchange::Outcome Exchange::serveRequests() {
  for (Outcome outcome = Outcome::kNothing;;) {
    switch (const Step step = parser_.advance()) {
      case Step::kComplete:
        handle();
        if (!writer_.keepAlive()) {
          finish(clientMaySendMore());
          return Outcome::kClosed;
        }
        beginJob(clock_.now());
        parser_.next();
        headBy_.reset();
        bodyOwed_ = 0;
        outcome = Outcome::kServed;
        break;
      case Step::kIdle:
        output_.flush();
        return output_.failed() ? Outcome::kClosed : outcome;
      case Step::kNeedHead:
      case Step::kNeedBody:
        if (!readMore(step)) return Outcome::kClosed;
        break;
      case Step::kRefused:
        refuse(parser_.refusal());
        return Outcome::kClosed;
    }
  }
}

void Exchange::commit(std::size_t size) noexcept {
  parser_.commit(size);
  cutoff_.countRead(size);
}

bool Exchange::readMore(Step step) {
  if (parser_.takeContinue()) output_.append(kContinue);
  output_.flush();
  timer_.stop();
  if (output_.failed()) return false;

  const bool inHead = step == Step::kNeedHead;
  noteRequest(inHead ? Message() : parser_.message());
  if (inHead && !headBy_) headBy_ = clock_.now() + server_.options.headerTimeout;
  if (!inHead && bodyOwed_ == 0) {
    bodyOwed_ = server_.leastProgress;
    bodyBy_ = clock_.now() + server_.options.ioTimeout;
  }
  const auto size = transport_.read(parser_.space(), inHead ? *headBy_ : bodyBy_);
  queued_ = gort::detail::takeSchedulingDelay();
  clock_.refresh();
  if (size && *size > 0) {
    commit(*size);
    bodyOwed_ -= std::min(bodyOwed_, *size);
    return true;
  }
  if (size) {
    refuse({400, inHead ? "the request ended within its head" : "the request's body ended early"});
  } else if (size.error() == std::errc::timed_out) {
    refuse({408, inHead ? "timed out waiting for the request's head"
                        : "timed out waiting for the request's body"});
  }
  return false;
}

void Exchange::noteRequest(const Message& message) noexcept {
  if (server_.options.onAccess) entry_.note(message.method, message.target);
}

void Exchange::handle() {
  const Message& message = parser_.message();
  noteRequest(message);
  const auto [route, times] = server_.router.find(message.method, message.path);
  const Clock::time_point readAt = clock_.now();
  timer_.start(times, readAt);
  const bool quick = route.options.quick;
  writer_.begin(
      {parser_.isHead(), message.http10, message.keepAlive, quick, parser_.surplus().size()});
  if (!quick) {
    output_.flush();
    if (output_.failed()) return;
  }
  try {
    callHandler(route);
  } catch (const std::bad_alloc&) {
    writer_.fail(503, "out of memory");  // unlike refuse(), it knows whether a reply has begun
  }
  writer_.end();
  if (server_.options.onAccess) logAccess(message, message.version(), readAt);
  gort::detail::endLocals();  // or the connection's next request would see them
  if (writer_.wasQuick()) return;
  timer_.stop();
  clock_.refresh();
}

void Exchange::callHandler(const Route& route) {
  const Request request(parser_.message(), transport_);
  Response response(*this, writer_);
  if (server_.options.serverTiming && asksForTiming(request)) writer_.reportTiming(queued_);
  int status = 0;
  std::string what;
  try {
    route.handler(request, response);
    return;
  } catch (const Error& error) {
    status = error.status();
    what = error.what();
  } catch (const std::exception& error) {
    what = error.what();
  } catch (...) {
    what = "an exception that is no std::exception";
  }
  if (status != 0) {
    writer_.fail(status, what);
    return;
  }
  constexpr std::size_t kLongestLoggedPath = 200;
  server_.report(Problem::Source::kHandler,
                 "the handler of " + std::string(request.method()) + ' ' +
                     std::string(request.path().substr(0, kLongestLoggedPath)) + " threw: " + what);
  writer_.fail(500, "the handler failed; the server's log has the cause");
}

Stream Exchange::upgrade(std::string_view protocol) {
  if (!offersUpgrade(parser_.message(), protocol)) {
    throw std::logic_error("Response::upgrade: the request does not offer that protocol");
  }
  if (parser_.takeContinue()) output_.append(kContinue);  // RFC 9110 wants it before a 101
  writer_.switchProtocols(protocol);
  transport_.socket().requireProgress(0, {});  // the handler sets its own deadlines
  return {transport_, parser_.surplus()};
}

void Exchange::refuse(const Refusal& refusal, Problem::Source source) {
  const std::string problem = "refused " + transport_.socket().peerAddress().toString() + " with " +
                              std::to_string(refusal.status) + ": " + refusal.cause;
  const auto start = Clock::now();
  noteRequest(parser_.message());
  writer_.begin({.head = parser_.isHead()});
  writer_.fail(refusal.status, refusal.cause);
  if (source == Problem::Source::kSystem) output_.flush();  // the report may have to wait
  server_.report(source, problem);
  if (server_.options.onAccess) {
    logAccess({.method = parser_.message().method, .target = parser_.message().target}, {}, start);
  }
  finish(true);
}

void Exchange::logAccess(const Message& message, std::string_view version,
                         Clock::time_point since) {
  Access access{.peer = transport_.socket().peerAddress(),
                .method = message.method,
                .target = message.target,
                .version = version,
                .headers = message.headers,
                .bytesReceived = message.body.size(),
                .time = Clock::now() - since};
  writer_.describe(access);
  // Server::close() may have told the log already.
  if (access.cut && !entry_.claimCutLine()) return;
  ServerState::callUser([&] { server_.options.onAccess(access); });
}

// One that asked for the close sends nothing more, but for TLS's closing alert.
bool Exchange::clientMaySendMore() const noexcept {
  return parser_.message().keepAlive || !parser_.surplus().empty() || transport_.secure();
}

void Exchange::finish(bool expectInput) {
  // An upgrade has lifted it, and TLS's closing alert may have to wait.
  transport_.socket().requireProgress(server_.leastProgress, server_.options.ioTimeout);
  output_.finish();
  timer_.stop();
  if (output_.failed()) return;
  entry_.setBusy(false);
  net::Conn& socket = transport_.socket();
  // What is on the wire gets there before any reset. But a drain ends the process, and in a
  // container the kernel's retransmissions with it.
  if (!expectInput && !server_.roster.draining() && socket.unsent() == 0) return;
  lingerFailed_ = !linger(server_, socket, parser_.discard());
}

}  // namespace gort::http::detail
