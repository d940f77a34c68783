// Makes a frame ten times a second for the open pages, which share one trace and one probe.
// With no page open there is neither, and no thread.
#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "frame.h"

namespace gort::admin::live {

class Feed {
 public:
  /// A browser opens six connections to a host at most, and the controls need one too.
  static constexpr std::size_t kMaxPages = 4;

  Feed(const http::detail::Observed& observed, const Options& options, const Target* target,
       Experiment& experiment);
  ~Feed();

  /// Hands `write` a line of JSON for each frame until it returns false, then ends the page's
  /// experiment. A page that falls behind misses frames, and holds up nobody.
  /// Throws: http::Error 503 beyond kMaxPages, or if the trace or the probe cannot start.
  void serve(const std::function<bool(std::string_view)>& write);

  /// Calls `action` while that page is sure to stay open. Returns false if it is not open.
  bool whileOpen(PageId page, const std::function<void()>& action);

 private:
  class Sampler;
  using Line = std::shared_ptr<const std::string>;

  PageId join();
  void leave(PageId page);
  void publish(Line line);
  /// Waits for line number `next` or a later one, and moves `next` past it.
  Line await(std::uint64_t& next);

  const http::detail::Observed observed_;
  const Options& options_;
  const Clock::time_point origin_ = Clock::now();
  const Target* const target_;
  Experiment& experiment_;

  std::mutex pagesLock_;
  std::set<PageId> pages_;
  PageId lastPage_ = 0;
  std::unique_ptr<Sampler> sampler_;

  std::mutex linesLock_;
  std::condition_variable published_;
  std::array<Line, 20> lines_;  // a ring of the latest
  std::uint64_t linesSoFar_ = 0;
};

}  // namespace gort::admin::live
