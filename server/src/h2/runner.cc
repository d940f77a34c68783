#include "h2/runner.h"

#include <new>

#include "exchange.h"
#include "h2/body_reader.h"
#include "h2/reply_writer.h"

namespace gort::http::detail::h2 {
namespace {

// For a reply that came before the request's end. curl 7.88 takes a reset for a failure, even one
// without an error, and notices that it has ended the stream itself only when it next hears from
// us.
void letClientEnd(Turn& turn, std::unique_lock<Mutex>& held) noexcept {
  constexpr std::chrono::milliseconds kPatience{500};
  Stream& stream = turn.stream;
  if (!stream.replied || stream.closed) return;
  turn.stepAside();
  turn.link.flush();
  turn.link.session.dropBody(stream);
  if (stream.going.wait(held, kPatience, [&] { return stream.closed; })) turn.link.session.ping();
}

void serveStream(Turn& turn, Clock::time_point now) {
  ServerState& server = turn.link.server;
  Stream& stream = turn.stream;
  stream.arrival.ran = gort::detail::toNanos(now);
  stream.account.open(stream.arrival.ran);
  stream.account.setArrival(stream.arrival);
  Head head(server.memory);
  Refusal refusal;
  try {
    refusal = head.read(stream.head, stream.headStatus, stream.hasBody, server.options.maxHeader);
  } catch (const Error& overBudget) {
    refusal = {overBudget.status(), overBudget.what()};
  }
  const Message& message = head.message();
  if (server.onAccess) turn.link.entry.note(message.method, message.target);
  BodyReader body(turn, head);
  ReplyWriter writer(turn, body);
  const Carrier carrier{server, turn.link.transport, turn.link.entry, body, writer, stream.account,
                        true};
  Exchange exchange(carrier, message, turn.link.firstId + stream.id);
  if (refusal.status != 0) {
    writer.flush();
    return exchange.refuse(refusal);
  }
  exchange.serve(stream.readAt);
}

}  // namespace

void runStreams(Link& link) noexcept {
  Session& session = link.session;
  std::unique_lock held(session.lock);
  while (session.canStart()) {
    Turn turn(link, session.start());
    held.unlock();
    const auto now = Clock::now();
    beginJob(now);
    try {
      serveStream(turn, now);
    } catch (const std::bad_alloc&) {
      link.server.report(Problem::Source::kSystem, "dropped a request: out of memory");
    }
    turn.stream.account.handOver(Phase::kQueued);
    if (turn.isAside()) beginJob();  // or others would count on one that waits among the hogs
    held.lock();
    letClientEnd(turn, held);
    session.release(turn.stream);
    if (turn.isAside()) ++link.freeRunners;
  }
  --link.freeRunners;
  link.flush();
  link.noteProgress();
  held.unlock();
  link.server.sweeper.notice(link.server);
}

}  // namespace gort::http::detail::h2
