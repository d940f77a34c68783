#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <iostream>
#include <stdexcept>

#include "generator.h"
#include "options.h"
#include "report.h"

namespace gort::load {
namespace {

constexpr int kCouldNotRun = 1;
constexpr int kBadUsage = 2;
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

int run(const Options& options) {
  askForShortKernelSlice();
  const Request request(options.request);
  const bool redraws = !options.quiet && ::isatty(STDERR_FILENO) != 0;
  constexpr const char* kClearLine = "\r\033[K";

  const Results results = generateLoad(options, request, [&](const Results& soFar) {
    if (options.quiet) return;
    std::cerr << (redraws ? kClearLine + progressLine(soFar) : progressLine(soFar) + '\n');
  });
  if (redraws) std::cerr << kClearLine;

  const auto report = options.json ? jsonReport : textReport;
  if (!(std::cout << report(options, request, results) << std::flush)) {
    throw std::runtime_error("cannot write the report");
  }
  for (const std::string& warning : warningsFor(results)) {
    std::cerr << "gort-load: warning: " << warning << '\n';
  }
  return results.interrupted ? kInterrupted : 0;
}

}  // namespace
}  // namespace gort::load

int main(int argc, char** argv) {
  using namespace gort::load;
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
