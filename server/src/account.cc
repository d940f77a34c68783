#include "account.h"

#include <algorithm>
#include <new>

#include "block_pool.h"
#include "breakdown.h"

namespace gort::http::detail {
namespace {

using gort::detail::nanotime;

// Only what has the form of W3C Trace Context: any other text might be anything.
std::string_view traceparentIn(std::span<const Header> headers) noexcept {
  constexpr std::string_view kForm = "00-00000000000000000000000000000000-0000000000000000-00";
  const auto fits = [](char form, char c) {
    return form == '-' ? c == '-' : isDigit(c) || (toLower(c) >= 'a' && toLower(c) <= 'f');
  };
  for (const auto& [name, value] : headers) {
    if (!equalsIgnoreCase(name, "traceparent")) continue;
    const std::string_view known = value.substr(0, kForm.size());  // later versions may add to it
    if (std::ranges::equal(kForm, known, fits)) return known;
  }
  return "";
}

}  // namespace

void Account::turnOver() noexcept {
  if (name_.count > 0) close();
  if (isOpen_) return;
  const Nanos now = nanotime();
  arrival_ = {std::min(lastInputAt_, now), now, now, Phase::kPipeline};
  open(now);
}

void Account::leaveGoroutine(Nanos now) noexcept {
  if (name_.count > 0 && wantsDetail(now)) gort::detail::settleTimesheets();
  sheet_.unlink();
}

void Account::noteLastByte(bool failed) noexcept {
  if (name_.count == 0 || endedAt_ != 0) return;
  const bool isOwner = sheet_.isCallers();
  endedAt_ = isOwner && !failed && sheet_.sentAt() != 0 ? sheet_.sentAt() : nanotime();
  if (isOwner) leaveGoroutine(endedAt_);
}

void Account::handOver(Phase phase) noexcept {
  if (!sheet_.isCallers()) return;
  const Nanos now = nanotime();
  leaveGoroutine(now);
  sheet_.enter(phase, now);
}

void Account::describe(const Message& message, const Route& route, Outcome reply,
                       bool quick) noexcept {
  if (name_.count > 1 && quick) return;
  name_.id = lastId_ - (name_.count - 1);
  name_.status = static_cast<std::uint16_t>(reply.status);
  name_.cut = reply.cut;
  name_.route = route_->label();
  name_.version = message.versionText();
  name_.method.setText(message.method);
  name_.path.setText(route.options.secretPath ? "" : message.rawPath);
  name_.traceparent.setText(traceparentIn(message.headers));
}

void Account::close(Nanos end) noexcept {
  if (!std::exchange(isOpen_, false)) return;
  if (end == 0) noteLastByte(name_.cut);
  sheet_.unlink();
  if (name_.count == 0) return;
  if (end == 0) end = endedAt_;
  route_->add(std::max<Nanos>(end - since_, 0), name_.count);
  if (wantsDetail(end) && sheet_.goroutine() != 0) review(sheet_.cut(end));
  name_.count = 0;
}

[[gnu::noinline]] void Account::review(Nanos end) noexcept {
  const Nanos total = end - arrival_.at;
  if (server_.workSamples.isOn()) {
    server_.workSamples.offer({end, sheet_.times(end)[Phase::kRunning], total, name_.route});
  }
  if (!route_->share().admits(total, end)) return;
  (void)gort::detail::onFullStack([&]() noexcept {
    try {
      record(end);
    } catch (const std::bad_alloc&) {  // it goes unrecorded, as for lack of a stack
    }
  });
}

void Account::record(Nanos end) const {
  const Block room(sizeof(SlowRequest));
  SlowRequest& request = *new (room.data()) SlowRequest;
  request.name = name_;
  request.goroutine = sheet_.goroutine();
  breakDown(arrival_, sheet_, end, request.time);
  findRunsAround(request);
  server_.recorder.keep(request, route_->share());
}

bool Account::breakDownSoFar(Breakdown& into) const noexcept {
  if (!sheet_.isCallers() && sheet_.goroutine() != 0) return false;
  gort::detail::settleTimesheets();
  gort::detail::Timesheet copy;
  Nanos now = 0;
  {
    const gort::detail::Section section(gort::detail::MayMove::kNo);
    copy = sheet_;
    now = nanotime();
  }
  breakDown(arrival_, copy, now, into);
  return true;
}

}  // namespace gort::http::detail
