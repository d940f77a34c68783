// An exchange from its route to its line in the log.
#include "exchange.h"

#include <exception>
#include <new>
#include <string>

namespace gort::http::detail {
namespace {

constexpr int kClientHasGone = 499;  // as in nginx

}  // namespace

Exchange::~Exchange() {
  cancellation_.reset();
  for (const Value* each = newestValue_.load(std::memory_order_relaxed); each != nullptr;) {
    delete std::exchange(each, each->older);
  }
}

bool Exchange::serve(Clock::time_point readAt) {
  const auto [route, times] = carrier_.server.router.find(message_);
  route_ = &route;
  times_ = &times;
  since_ = readAt_ = readAt;
  try {
    prepare();
    if (!timed_ && !reply_.quick() && carrier_.sink.failed()) {
      carrier_.account.describe(message_, route, {kClientHasGone, true}, false);
      return false;
    }
    const Request request(*this, true);
    Response response(*this, reply_);
    proceed(0, request, response);
    if (bodyFailed_) answerBodyFault();
  } catch (...) {
    answerException();
  }
  if (cancellation_) cancellation_->endWatches();
  reply_.end();
  if (bodyFailed_ && !timedOut_) report(*carrier_.source.refusal());
  carrier_.account.describe(message_, route,
                            timedOut_ ? Account::Outcome{timedOut_->status, timedOut_->cut}
                                      : Account::Outcome{reply_.status(), reply_.isCut()},
                            reply_.quick());
  if (carrier_.server.onAccess) logAccess(bodyFailed_ && !timedOut_);
  gort::detail::endLocals();  // or the connection's next request would see them
  return reply_.quick();
}

void Exchange::prepare() {
  const ServerOptions& options = carrier_.server.options;
  BodySource& source = carrier_.source;
  bool arrived = true;
  if (message_.length == 0U) {
    body_.emplace();
    readerIsDone_.store(true, std::memory_order_relaxed);
  } else {
    maxBody_ = route_->options.maxBody.value_or(options.maxBody);
    if (message_.length || !route_->options.stream) source.limit(maxBody_);
    if (route_->options.mayPause) source.allowPauses();
    arrived = source.arrived();
    awaitsInvitation_ = source.awaitsInvitation();
    if (awaitsInvitation_) reply_.share();
  }
  const Duration timeout = route_->options.timeout.value_or(options.requestTimeout);
  const bool hasTimeout = timeout < Duration::kLongest;
  reply_.setQuick(route_->options.quick && arrived && !hasTimeout &&
                  !carrier_.server.middleware.covers(message_.path));
  if (!reply_.quick()) carrier_.sink.flush();
  carrier_.account.start(*times_, id_, readAt_, reply_.quick());
  if (options.serverTiming && asksForTiming(Request(*this, false))) {
    reply_.reportTiming(carrier_.account);
  }
  if (!hasTimeout) return;
  reply_.share();
  timed_ = true;
  carrier_.sink.writeBy(since_ + timeout);
  if (!cancellation().watchTime(since_ + timeout, [this] { expire(); })) throw std::bad_alloc();
}

void Exchange::proceed(std::size_t index, const Request& request, Response& response) {
  Exchange& self = request.exchange_;
  if (!self.carrier_.server.middleware.callNext(index, self.message_.path, request, response)) {
    self.callHandler(request, response);
  }
}

void Exchange::callHandler(const Request& request, Response& response) {
  {
    const auto held = reply_.hold();
    reply_.noteHandlerStarts();
  }
  if (route_->error != 0) {
    const std::string allowed =
        route_->error == 405 ? carrier_.server.router.allowed(message_) : "";
    if (!allowed.empty()) response.header("Allow", allowed);
    return answer(reply_, route_->error,
                  allowed.empty() ? "no route has this path" : "this path takes only " + allowed,
                  Keep::kAllFields);
  }
  if (!route_->options.stream) {
    if (!reading_) body();
  } else if (!body_ && message_.length && carrier_.source.refusal() != nullptr) {
    throwBodyFault();
  }
  route_->handler(request, response);
}

// In a catch block.
void Exchange::answerException() try {
  try {
    throw;
  } catch (const Error& error) {
    bodyFailed_ ? answerBodyFault()
                : answer(reply_, error.status(), error.what(), Keep::kAllFields);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::system_error& error) {
    // The handler may only have passed on what a failed read or its stop token told it.
    if (bodyFailed_) return answerBodyFault();
    const bool stopped = cancellation_ && cancellation_->token().stop_requested();
    stopped&& error.code() == std::errc::operation_canceled ? abandon()
                                                            : answerFailure(error.what());
  } catch (const std::exception& error) {
    answerFailure(error.what());
  } catch (...) {
    answerFailure("an exception that is no std::exception");
  }
} catch (const std::bad_alloc&) {
  answer(reply_, 503, "out of memory", Keep::kMiddlewaresFields);
}

void Exchange::answerFailure(std::string_view what) {
  carrier_.server.report(Problem::Source::kHandler,
                         "the handler of " + std::string(message_.method) + ' ' +
                             std::string(pattern()) + " threw: " + std::string(what));
  answer(reply_, 500, "the handler failed; the server's log has the cause",
         Keep::kMiddlewaresFields);
}

void Exchange::abandon() {
  const auto held = reply_.hold();
  if (reply_.startOver(kClientHasGone, reply_.middlewaresFields())) reply_.cut();
}

// A reply that is whole by now stays so. One that streams was cut short by the fault.
void Exchange::answerBodyFault() {
  const Refusal& refusal = *carrier_.source.refusal();
  refusal.status == 0 ? abandon() : answer(reply_, refusal.status, refusal.cause, Keep::kAllFields);
}

void Exchange::answer(Reply& reply, int status, std::string_view text, Keep keep, bool hook) {
  const auto startOver = [&](Keep which) {
    const auto held = reply.hold();
    return reply.startOver(
               status, which == Keep::kAllFields ? reply.fields() : reply.middlewaresFields()) &&
           !reply.muted();
  };
  if (!startOver(keep)) return;
  if (const ErrorHandler& onError = carrier_.server.onError; onError && hook) {
    try {
      Response response(*this, reply);
      onError(Request(*this, &reply == &reply_), response, Error(status, std::string(text)));
      if (const auto held = reply.hold(); reply.begun()) return;
    } catch (const std::exception& error) {
      carrier_.server.report(Problem::Source::kHandler,
                             std::string("the error hook threw: ") + error.what());
    } catch (...) {
      carrier_.server.report(Problem::Source::kHandler, "the error hook threw");
    }
    if (!startOver(Keep::kAllFields)) return;
  }
  const auto held = reply.hold();
  reply.sendText(text);
}

// In the watch's goroutine, while the handler does whatever it does.
void Exchange::expire() noexcept {
  const bool overtakes = reply_.overtake();
  expired_ = true;
  cancellation_->cancel();
  try {
    auto held = reply_.hold();
    if (overtakes) {
      reply_.mute();
      Reply instead(carrier_.sink, message_.method == "HEAD");
      // Or the next request would wait for this handler.
      if (!carrier_.multiplexed) instead.closeConnection();
      // Other streams may have taken the room just now.
      if (carrier_.multiplexed) carrier_.sink.writeBy(Clock::time_point::max());
      instead.startOver(503, reply_.middlewaresFields());
      timedOut_ = std::make_unique<Access>();
      held.unlock();
      answer(instead, 503, "the request has timed out", Keep::kAllFields);
      instead.end();
      instead.describe(*timedOut_);
      timedOut_->time = Clock::now() - since_;
      carrier_.sink.hangUp();
    } else if (reply_.streaming()) {
      reply_.cut();
      carrier_.sink.hangUp();
    }
  } catch (const std::bad_alloc&) {
    carrier_.sink.cut();
  }
}

void Exchange::refuse(const Refusal& refusal, bool hook) {
  since_ = readAt_ = Clock::now();
  body_.emplace();
  if (!carrier_.multiplexed) reply_.closeConnection();
  answer(reply_, refusal.status, refusal.cause, Keep::kAllFields, hook);
  reply_.end();
  report(refusal);
  if (carrier_.server.onAccess) logAccess(true);
}

void Exchange::report(const Refusal& refusal) const {
  if (refusal.status == 0) return;
  carrier_.server.report(
      refusal.status == 503 ? Problem::Source::kSystem : Problem::Source::kClient,
      "refused " + carrier_.transport.peer().toString() + " with " +
          std::to_string(refusal.status) + ": " + refusal.cause);
}

void Exchange::logAccess(bool refused) {
  Access access;
  if (timedOut_) {
    access = *timedOut_;
  } else {
    reply_.describe(access);
    access.time = Clock::now() - since_;
  }
  access.peer = carrier_.transport.peer();
  access.method = message_.method;
  access.target = message_.target;
  access.pattern = pattern();
  const auto id = idText(id_);
  access.id = {id.data(), id.size()};
  access.bytesReceived = std::max<std::uint64_t>(bytesRead_, bodyInMemory());
  if (!refused) {
    access.version = message_.versionText();
    access.headers = message_.headers;
  }
  // Server::close() may have told the log already.
  if (access.cut && !carrier_.multiplexed && !carrier_.entry.claimCutLine()) return;
  ServerState::callUser([&] { carrier_.server.onAccess(access); });
}

Stream Exchange::upgrade(std::string_view protocol) {
  if (!offersUpgrade(message_, protocol)) {
    throw std::logic_error("Response::upgrade: the request does not offer that protocol");
  }
  if (!readerIsDone_) body();
  cancellation().endWatches();  // for good, since one of them counts as a reader
  if (reply_.muted()) throw Error(503, "the request has timed out");
  const std::string_view surplus = reply_.switchProtocols(protocol);
  carrier_.transport.socket().requireProgress(0, {});  // the handler sets its own deadlines
  return {carrier_.transport, surplus};
}

void Exchange::attach(const std::type_info& type, std::shared_ptr<void> value) {
  auto* added = new Value{type, std::move(value), newestValue_.load(std::memory_order_acquire)};
  while (!newestValue_.compare_exchange_weak(added->older, added)) {
  }
}

void* Exchange::find(const std::type_info& type) const noexcept {
  for (const Value* each = newestValue_.load(); each != nullptr; each = each->older) {
    if (each->type == type) return each->value.get();
  }
  return nullptr;
}

}  // namespace gort::http::detail
