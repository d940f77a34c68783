#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <iostream>
#include <stdexcept>

#include "generator.h"
#include "options.h"
#include "probe.h"
#include "report.h"
#include "sweep.h"

namespace gort::load {
namespace {

constexpr int kCouldNotRun = 1;
constexpr int kBadUsage = 2;
constexpr int kMissedThreshold = 3;
constexpr int kInterrupted = 130;

// On a core that it shares, Linux 6.12 and later run a thread with a short slice as soon as it
// wakes. Where this has no effect, the report's lateness shows it.
void askForShortKernelSlice() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtimeNs, deadline, period;
  } attributes{};
  ::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0);
  attributes.runtimeNs = 100'000;
  if (attributes.policy == SCHED_OTHER) ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/// Progress on stderr. On a terminal, each passing line takes the place of the one before.
class Progress {
 public:
  explicit Progress(bool quiet) : quiet_(quiet), redraws_(!quiet && ::isatty(STDERR_FILENO) != 0) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { write(""); }

  void pass(const std::string& line) const { write(redraws_ ? line : line + '\n'); }
  void keep(const std::string& line) const { write(line + '\n'); }

 private:
  void write(const std::string& text) const {
    if (!quiet_) std::cerr << (redraws_ ? "\r\033[K" + text : text);
  }

  bool quiet_;
  bool redraws_;
};

std::vector<Target> targetsOf(const Options& options) {
  const Request first(options.request);
  std::vector<Target> targets;
  for (std::size_t i = 0; i < options.urls.size(); ++i) {
    const Url& url = options.urls[i];
    targets.push_back({url.site() + url.target, first.withUrl(url)});
    if (!options.baseTimes.empty()) targets.back().base = options.baseTimes[i];
  }
  return targets;
}

Report measure(const Options& options, std::span<Target> targets) {
  const Progress progress(options.quiet);
  const bool needsBaseTimes =
      options.baseTimes.empty() && (targets.size() > 1 || options.maxSlowdown);
  if (needsBaseTimes && !measureBaseTimes(options, targets)) {
    Report report{options, targets, blankResults(targets, options.pace.rate)};
    report.results.interrupted = true;
    if (options.maxSlowdown) report.sweep = Sweep{.limit = Limit::kInterrupted};
    return report;
  }

  const auto onProgress = [&](const Results& soFar) { progress.pass(progressLine(soFar)); };
  if (!options.maxSlowdown) {
    return {options, targets,
            generateLoad(options, targets, options.pace.rate, {}, onProgress).results};
  }
  const auto onStep = [&](const Step& step) { progress.keep(stepLine(step, targets)); };
  Swept swept = sweepRates(options, targets, onProgress, onStep);
  return {options, targets, std::move(swept.results), std::move(swept.sweep)};
}

int run(const Options& options) {
  askForShortKernelSlice();
  std::vector<Target> targets = targetsOf(options);
  const Report report = measure(options, targets);
  if (!(std::cout << (options.json ? jsonReport(report) : textReport(report)) << std::flush)) {
    throw std::runtime_error("cannot write the report");
  }
  for (const std::string& warning : report.warnings()) {
    std::cerr << "gort-load: warning: " << warning << '\n';
  }
  if (report.interrupted()) return kInterrupted;
  const std::vector<std::string> missed = report.missed();
  for (const std::string& miss : missed) std::cerr << "gort-load: failed: " << miss << '\n';
  return missed.empty() ? 0 : kMissedThreshold;
}

}  // namespace
}  // namespace gort::load

int main(int argc, char** argv) {
  using namespace gort::load;
  std::signal(SIGPIPE, SIG_IGN);        // OpenSSL writes without MSG_NOSIGNAL
  std::setlocale(LC_CTYPE, "C.UTF-8");  // for a host's name
  try {
    const std::optional<Options> options = parseOptions({argv, argv + argc}, std::cout);
    return options ? run(*options) : 0;
  } catch (const std::invalid_argument& error) {
    std::cerr << "gort-load: " << error.what() << '\n';
    return kBadUsage;
  } catch (const std::exception& error) {
    std::cerr << "gort-load: " << error.what() << '\n';
    return kCouldNotRun;
  }
}
