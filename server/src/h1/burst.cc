#include "h1/burst.h"

#include <new>

#include "linger.h"

namespace gort::http::detail::h1 {

Burst::Burst(ServerState& server, Transport& transport, Cutoff& cutoff, Roster::Entry& entry,
             RequestId& nextId) noexcept
    : carrier_{server, transport, entry, body_, writer_, account_},
      cutoff_(cutoff),
      nextId_(nextId),
      account_(server),
      output_(transport, clock_, server.counters),
      parser_(server.options.maxHeader, server.memory),
      body_(server, transport, parser_, cutoff),
      writer_(output_, clock_, cutoff, parser_, body_, account_) {}

Burst::Outcome Burst::run(const std::optional<First>& first) {
  ArrivalWatch watch(carrier_.transport.socket(), ArrivalWatch::Of::kFirstBytes,
                     first ? Phase::kAccept : Phase::kPipeline);
  account_.open(watch.ran());
  const auto size = carrier_.transport.tryRead(parser_.space());
  account_.setArrival(watch.finish());
  if (!size && size.error() == std::errc::operation_would_block) return Outcome::kNothing;
  if (!size || *size == 0) return Outcome::kEnded;
  commit(*size);
  clock_.refresh();
  if (first) headBy_ = first->headBy;
  Refusal refusal;  // sent below: the reply waits, which is cheaper outside a catch block
  try {
    return first && !first->foreign.empty() ? serveUnlessForeign(first->foreign) : serveRequests();
  } catch (const Error& overBudget) {
    refusal = {overBudget.status(), overBudget.what()};
  } catch (const std::bad_alloc&) {
    if (serving_) throw;  // a reply may have begun
    refusal = {503, "out of memory"};
  }
  refuse(refusal);
  return Outcome::kClosed;
}

Burst::Outcome Burst::serveUnlessForeign(std::string_view foreign) {
  while (!input().starts_with(foreign)) {
    if (!foreign.starts_with(input())) return serveRequests();
    if (!readMoreHead()) return Outcome::kClosed;
  }
  return Outcome::kForeign;
}

Burst::Outcome Burst::serveRequests() {
  using Step = RequestParser::Step;
  for (Outcome outcome = Outcome::kNothing;;) {
    const Step step = parser_.advance();
    if (step == Step::kHead) {
      if (!serve()) return finish(clientMaySendMore()), Outcome::kClosed;
      beginJob(clock_.now());
      parser_.next();
      headBy_.reset();
      outcome = Outcome::kServed;
    } else if (step == Step::kIdle) {
      output_.flush();
      return output_.failed() ? Outcome::kClosed : outcome;
    } else if (step == Step::kRefused) {
      return refuse(parser_.refusal()), Outcome::kClosed;
    } else if (!readMoreHead()) {
      return Outcome::kClosed;
    }
  }
}

void Burst::commit(std::size_t size) noexcept {
  parser_.commit(size);
  cutoff_.countRead(size);
}

bool Burst::readMoreHead() {
  output_.flush();
  account_.turnOver();
  if (output_.failed()) return false;
  noteRequest({});
  if (!headBy_) headBy_ = clock_.now() + carrier_.server.options.headerTimeout;
  const auto size = [this] {
    const gort::detail::ParkedOn parked(Phase::kRequest);
    return carrier_.transport.read(parser_.space(), *headBy_);
  }();
  clock_.refresh();
  account_.noteInput(clock_.now());
  if (size && *size > 0) return commit(*size), true;
  if (size) {
    refuse({400, "the request ended within its head"});
  } else if (size.error() == std::errc::timed_out) {
    refuse({408, "timed out waiting for the request's head"});
  }
  return false;
}

void Burst::noteRequest(const Message& message) noexcept {
  if (carrier_.server.onAccess) carrier_.entry.note(message.method, message.target);
}

// Returns whether another request may follow.
bool Burst::serve() {
  const Message& message = parser_.message();
  body_.start();
  writer_.start(message);
  noteRequest(message);
  serving_ = true;
  const bool wasWhole = body_.arrived();
  const bool quick = Exchange(carrier_, message, nextId_++).serve(clock_.now());
  serving_ = false;
  output_.unwatchPeer();
  output_.writeBy(Clock::time_point::max());
  if (!writer_.keepAlive()) return false;
  if (!quick || !body_.arrived()) {
    output_.flush();
    account_.close();
  }
  const bool drained = !output_.failed() && body_.drain();
  if (!quick) clock_.refresh();
  if (!wasWhole) account_.noteInput(clock_.now());
  return drained;
}

void Burst::refuse(const Refusal& refusal, bool hook) {
  const Message known{.method = parser_.message().method, .target = parser_.message().target};
  noteRequest(known);
  writer_.start(known);
  Exchange(carrier_, known, nextId_++).refuse(refusal, hook);
  finish(true);
}

// One that asked for the close sends nothing more, but for TLS's closing alert.
bool Burst::clientMaySendMore() const noexcept {
  return parser_.message().keepAlive || !body_.arrived() || !parser_.surplus().empty() ||
         carrier_.transport.secure();
}

void Burst::finish(bool expectInput) {
  const ServerState& server = carrier_.server;
  net::Conn& socket = carrier_.transport.socket();
  // An upgrade has lifted it, and TLS's closing alert may have to wait.
  socket.requireProgress(server.leastProgress, server.options.ioTimeout);
  output_.finish();
  account_.close();
  if (output_.failed()) return;
  carrier_.entry.setBusy(false);
  // What is on the wire gets there before any reset. But a drain ends the process, and in a
  // container the kernel's retransmissions with it.
  if (!expectInput && !server.roster.draining() && socket.unsent() == 0) return;
  lingerFailed_ = !linger(server, socket, parser_.discard());
}

}  // namespace gort::http::detail::h1
