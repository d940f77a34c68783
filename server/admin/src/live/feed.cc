#include "feed.h"

#include <pthread.h>

#include <optional>
#include <thread>

#include "../json_views.h"

namespace gort::admin::live {
namespace {

// Often, so that the events are still in the cache and the trace's rings are far from full.
constexpr int kTakesPerFrame = 4;

}  // namespace

class Feed::Sampler {
 public:
  explicit Sampler(Feed& feed) : feed_(feed) {
    const std::string& path = feed.options_.probe;
    if (feed.target_ != nullptr && !path.empty()) probe_.emplace(*feed.target_, path);
    feed.observed_.takeWorkSamples();  // those of the last page
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
    feed.observed_.sampleWork(true);
  }
  ~Sampler() { feed_.observed_.sampleWork(false); }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

 private:
  void run(const std::stop_token& stop) noexcept {
    ::pthread_setname_np(::pthread_self(), "gort-feed");
    for (int take = 1; !stop.stop_requested(); ++take) {
      std::this_thread::sleep_for(kFramePeriod / kTakesPerFrame);
      try {
        take % kTakesPerFrame == 0 ? publishFrame() : takeEvents();
      } catch (const std::bad_alloc&) {
        timeline_.forget();  // losing a frame is better than losing the server
      }
    }
  }

  void takeEvents() {
    const std::uint64_t lostBefore = trace_.lost();
    const std::vector<TraceEvent> events = trace_.take();
    if (trace_.lost() != lostBefore) timeline_.forget();
    timeline_.add(events);
  }

  void publishFrame() {
    Snapshot sched = snapshot();
    const auto now = Clock::now();
    takeEvents();
    const bool draining = feed_.observed_->draining();
    if (draining) {
      feed_.experiment_.stop();  // or its hogs would hold up the shutdown
      probe_.reset();
    }
    feed_.experiment_.stopIfOverdue();
    const Frame frame{.origin = feed_.origin_,
                      .options = feed_.options_,
                      .time = now,
                      .sched = std::move(sched),
                      .server = feed_.observed_->stats(),
                      .draining = draining,
                      .experiment = feed_.experiment_.status(),
                      .probe = probe_ ? probe_->take() : ProbeReport(),
                      .work = feed_.observed_.takeWorkSamples(),
                      .slowRequests = feed_.observed_.slowRequestsSoFar(),
                      .timeline = timeline_.cut(now),
                      .eventsLost = trace_.lost()};
    feed_.publish(std::make_shared<const std::string>(toJsonLine(frame)));
  }

  Feed& feed_;
  Trace trace_;
  Timeline timeline_{snapshot(), Clock::now()};
  std::optional<LatencyProbe> probe_;
  std::jthread thread_;
};

Feed::Feed(const http::detail::Observed& observed, const Options& options, const Target* target,
           Experiment& experiment)
    : observed_(observed), options_(options), target_(target), experiment_(experiment) {}

Feed::~Feed() = default;

void Feed::serve(const std::function<bool(std::string_view)>& write) {
  const struct Visit {
    Feed& feed;
    PageId page = feed.join();
    ~Visit() { feed.leave(page); }
  } visit{*this};

  std::unique_lock held(linesLock_);
  std::uint64_t next = linesSoFar_;
  held.unlock();
  bool open = write(toJsonLine(Hello{visit.page, origin_, target_, options_, experiment_.limits(),
                                     observed_->routeStats()}));
  while (open) open = write(*await(next));
}

bool Feed::whileOpen(PageId page, const std::function<void()>& action) {
  const std::lock_guard held(pagesLock_);
  if (!pages_.contains(page)) return false;
  action();
  return true;
}

PageId Feed::join() {
  const std::lock_guard held(pagesLock_);
  if (pages_.size() == kMaxPages) {
    throw http::Error(503, "the dashboard is open in " + std::to_string(kMaxPages) +
                               " pages already; close one of them");
  }
  try {
    if (!sampler_) sampler_ = std::make_unique<Sampler>(*this);
  } catch (const std::exception& error) {
    throw http::Error(503, error.what());
  }
  pages_.insert(++lastPage_);
  return lastPage_;
}

void Feed::leave(PageId page) {
  const std::lock_guard held(pagesLock_);
  pages_.erase(page);
  experiment_.stopIfOwnedBy(page);
  if (pages_.empty()) sampler_.reset();
}

void Feed::publish(Line line) {
  const std::lock_guard held(linesLock_);
  lines_[linesSoFar_++ % lines_.size()] = std::move(line);
  published_.notify_all();
}

Feed::Line Feed::await(std::uint64_t& next) {
  std::unique_lock held(linesLock_);
  published_.wait(held, [&] { return next < linesSoFar_; });
  if (linesSoFar_ - next > lines_.size()) next = linesSoFar_ - 1;
  return lines_[next++ % lines_.size()];
}

}  // namespace gort::admin::live
