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
  if (hasRunner || !session.canStart()) return;
  runners.add(1);
  hasRunner = static_cast<bool>(server.spawn([this] {
    runStreams(*this);
    runners.done();  // last: the connection may be destroyed now
  }));
  if (hasRunner) return;
  runners.done();
  session.refuseWaiting();
}

void Link::leaveRunning() noexcept {
  hasRunner = false;
  run();
  flush();
}

void Link::leave() noexcept {
  if (!std::exchange(leaving, true)) transport.socket().wakeReader();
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
