#include "h2/link.h"

#include "h2/runner.h"

namespace gort::http::detail::h2 {

void Link::flush() noexcept {
  session.pack();
  if ((!session.output().empty() || session.isOver()) && !std::exchange(wantsFlush, true)) {
    writerWakes.notifyOne();
  }
}

void Link::run() noexcept {
  if (freeRunners > 0 || !session.canStart()) return;
  runners.add(1);
  const Result<> started = server.spawn([this] {
    runStreams(*this);
    runners.done();  // last: the connection may be destroyed now
  });
  if (started) {
    ++freeRunners;
  } else {
    runners.done();
    session.refuseWaiting();
  }
}

void Link::leave() noexcept {
  if (!leaving.exchange(true)) transport.socket().wakeReader();
}

void Link::noteProgress() noexcept {
  if (session.hasStreams()) {
    idleSince.reset();
  } else if (!idleSince && !writing && session.output().empty()) {
    idleSince = Clock::now();
  }
  entry.setBusy(!idleSince);
}

}  // namespace gort::http::detail::h2
