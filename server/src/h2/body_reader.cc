#include "h2/body_reader.h"

#include <algorithm>

namespace gort::http::detail::h2 {
namespace {

// Copied under the session's lock.
constexpr std::size_t kLargestRead = std::size_t{256} << 10;

}  // namespace

void BodyReader::refuseOverLimit() noexcept {
  fault_.guard([&] { fault_.set(413, overLimit(413, "the body", limit_).cause); });
}

void BodyReader::limit(std::size_t bytes) noexcept {
  limit_ = bytes;
  if (length_ > limit_) refuseOverLimit();
}

void BodyReader::expectWhole() noexcept {
  wantsWhole_ = true;
  fault_.guard([&] { memory_.expect(length_.value_or(0)); });
}

bool BodyReader::hasNews() const noexcept {
  return stream_.bodyTaken < stream_.body.size() || stream_.arrived || stream_.closed ||
         stream_.bodyStatus != 0;
}

// A first window's worth for each round trip is slow over any distance. But a window is only
// for speed, so it leaves half of the budget to bodies, and room for its own.
void BodyReader::widen() noexcept {
  if (!std::exchange(mayWiden_, false) || arrived()) return;
  const std::size_t window = std::min(kWideWindow, length_.value_or(kLargestLimit) - taken_);
  const MemoryBudget& budget = turn_.link.server.memory;
  const std::size_t kept = std::max(budget.limit() / 2, wantsWhole_ ? length_.value_or(0) : 0);
  if (window <= kFirstWindow || budget.used() + window + kept > budget.limit()) return;
  try {
    window_.raiseTo(window);
  } catch (const Error&) {  // others were quicker
    return;
  }
  const auto held = turn_.hold();
  if (!turn_.link.session.widen(stream_, window)) window_.lowerTo(0);
}

void BodyReader::explainLoss() noexcept {
  switch (stream_.bodyStatus) {
    case 0:
      return fault_.setGone();
    case 400:
      return fault_.set(400, "the body's frames are malformed, or do not match Content-Length");
    case 431:
      return fault_.set(431, "the request's trailers are over the limit for a head");
    default:
      return fault_.set(stream_.bodyStatus, "out of memory");
  }
}

// The rate is that of the whole connection: a client may well send its bodies one after another.
Result<> BodyReader::await(std::unique_lock<Mutex>& held, const Deadline& by) noexcept {
  const Session& session = turn_.link.session;
  const auto countProgress = [&] {
    patience_.count(session.bytesReceived() -
                    std::exchange(receivedByAll_, session.bytesReceived()));
  };
  while (!hasNews()) {
    turn_.stepAside();
    turn_.link.flush();
    countProgress();
    (void)patience_.spendOn(turn_.link.server, by, [&](const Deadline& until) {
      return stream_.readable.wait(held, until, [this] { return hasNews(); });
    });
    if (hasNews()) break;
    countProgress();
    if (patience_.isLost()) return fault_.setTooSlow(), fault_.error();
    if (const std::error_code error = by.error()) return error;
  }
  if (stream_.bodyTaken == stream_.body.size() && !stream_.arrived) explainLoss();
  return fault_.error();
}

void BodyReader::finish() noexcept {
  if (finished_) return;
  fault_.guard([&] { listFields({stream_.trailers.data(), stream_.trailers.size()}, trailers_); });
  finished_ = true;
}

Result<std::size_t> BodyReader::read(std::span<char> into, const Deadline& by) noexcept {
  if (fault_) return fault_.error();
  if (taken_ >= kFirstWindow / 2) widen();
  auto held = turn_.hold();
  if (const Result<> waited = await(held, by); !waited) return waited.error();
  awaitsInvitation_ = false;
  const std::string_view rest(stream_.body.data() + stream_.bodyTaken, stream_.body.end());
  const std::size_t size =
      rest.copy(into.data(), std::min<std::uint64_t>({into.size(), kLargestRead, limit_ - taken_}));
  taken_ += size;
  stream_.bodyTaken += size;
  if (size == rest.size()) stream_.body.resize(stream_.bodyTaken = 0);
  if (!stream_.arrived) {
    turn_.link.session.consume(stream_, size);
    turn_.link.flush();
  } else if (stream_.wide && stream_.body.empty()) {
    turn_.link.session.narrow(stream_);
    window_.lowerTo(0);
  }
  held.unlock();
  if (size > 0) return size;
  rest.empty() ? finish() : refuseOverLimit();
  return fault_ ? Result<std::size_t>(fault_.error()) : size;
}

Result<std::string_view> BodyReader::readAll(const Deadline& by) noexcept {
  if (arrived() && taken_ == 0) {
    stream_.body.size() <= limit_ ? finish() : refuseOverLimit();
    if (fault_) return fault_.error();
    return std::string_view(stream_.body.data(), stream_.body.size());
  }
  for (;;) {
    // One more byte than is declared, to find the end.
    const std::size_t step =
        std::min<std::uint64_t>(length_.value_or(kLargestLimit) - taken_ + 1,
                                std::clamp(taken_, kFirstWindow, kLargestRead));
    fault_.guard([&] {
      expectWhole();
      if (whole_.room() < step) {
        memory_.trimPool();  // a spare block counts in full, so it must be one that fits
        Block larger = whole_.blockFor(std::max<std::uint64_t>(step, length_.value_or(0) + 1));
        memory_.raiseTo(whole_.footprint() + larger.footprint(whole_.size()));  // both copies
        whole_.moveTo(std::move(larger));
        memory_.lowerTo(whole_.footprint());
      }
      memory_.raiseTo(whole_.footprint(step));
    });
    const Result<std::size_t> size = read({whole_.end(), step}, by);
    if (!size) return size.error();
    if (*size == 0) return std::string_view(whole_.data(), whole_.size());
    whole_.resize(whole_.size() + *size);
  }
}

std::span<const Header> BodyReader::trailers() const noexcept {
  return finished_ ? std::span(trailers_.data(), trailers_.size()) : std::span<const Header>();
}

}  // namespace gort::http::detail::h2
