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

int run(const Options& options) {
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
