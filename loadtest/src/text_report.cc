#include <iomanip>
#include <sstream>

#include "report.h"

namespace gort::load {
namespace {

std::string formatSlowdown(std::optional<double> slowdown) {
  if (!slowdown) return "-";
  std::ostringstream out;
  const int decimals = *slowdown < 9.995 ? 2 : (*slowdown < 99.95 ? 1 : 0);
  out << std::fixed << std::setprecision(decimals) << *slowdown << 'x';
  return out.str();
}

std::string formatPercentile(const Histogram& histogram, double fraction) {
  return histogram.count() > 0 ? formatDuration(histogram.percentile(fraction)) : "-";
}

void writeRow(std::ostream& out, const char* label, const Histogram& histogram) {
  out << label;
  for (const auto& [name, fraction, flag] : kPercentiles) {
    out << std::setw(10) << formatPercentile(histogram, fraction);
  }
  out << '\n';
}

void writeTotals(std::ostream& out, const Report& report) {
  const Results& results = report.results;
  out << "\n\nsent         " << results.sent;
  if (results.unsent > 0) out << " of " << results.planned();
  out << "\nanswered     " << results.answered << " (" << std::fixed << std::setprecision(1)
      << report.answersPerSecond() << "/s, echo "
      << (report.echoChecked() ? "checked" : "not checked") << ")"
      << "\nerrors       " << results.errors;
  for (const auto& [cause, count] : results.errorsByCause) {
    out << "\n               " << count << " x " << cause;
  }
  out << "\nunanswered   " << results.unanswered << "\nconnections  " << results.connectionsOpened
      << " opened, " << results.peakConnections << " at once\n\n            ";
  for (const Percentile& percentile : kPercentiles) out << std::setw(10) << percentile.name;
  out << '\n';
  writeRow(out, "latency     ", results.latency);
  writeRow(out, "own lateness", results.lateness);
  if (!results.hasBaseTimes()) return;
  out << "slowdown    ";
  for (const auto& [name, fraction, flag] : kPercentiles) {
    out << std::setw(10) << formatSlowdown(results.slowdown(fraction));
  }
  out << '\n';
}

void writeUrls(std::ostream& out, const Report& report) {
  const auto row = [&](const std::string& url, const auto&... cells) {
    ((out << ' ' << std::setw(9) << cells), ...);
    out << "  " << url << '\n';
  };
  out << '\n';
  row("URL", "answered", "errors", "no answer", "base", "p50", "p99", "p99/base");
  for (std::size_t i = 0; i < report.targets.size(); ++i) {
    const UrlResults& url = report.results.urls[i];
    row(report.options.urls[i].target, url.answered, url.errors, url.unanswered,
        url.base ? formatDuration(*url.base) : "-", formatPercentile(url.latency, 0.5),
        formatPercentile(url.latency, 0.99), formatSlowdown(url.slowdown(0.99)));
  }
}

void writeSeries(std::ostream& out, const Series& series) {
  const auto row = [&](const auto&... cells) {
    ((out << ' ' << std::setw(9) << cells), ...) << '\n';
  };
  out << '\n' << std::fixed << std::setprecision(1);
  row("from", "planned/s", "answered", "errors", "no answer", "p50", "p99", "max");
  for (const Interval& it : series.intervals()) {
    row(it.start.count() == 0 ? "0" : formatDuration(it.start),
        static_cast<double>(it.planned()) / toSeconds(it.length), it.answered, it.errors,
        it.unanswered, formatPercentile(it.latency, 0.5), formatPercentile(it.latency, 0.99),
        formatPercentile(it.latency, 1));
  }
}

void writeSweep(std::ostream& out, const Report& report) {
  out << '\n';
  for (const Step& step : report.sweep->steps) out << stepLine(step, report.targets) << '\n';
  const Step* held = highestHeld(report.sweep->steps);
  out << "\nhighest rate with every p99 slowdown at most " << std::defaultfloat
      << std::setprecision(10) << report.options.maxSlowdown.value() << ": "
      << (held != nullptr ? formatRate(held->rate) : "none") << '\n'
      << report.sweepEnding() << '\n';
}

}  // namespace

std::string progressLine(const Results& results) {
  std::ostringstream out;
  out << std::setw(4) << std::chrono::floor<std::chrono::seconds>(results.elapsed).count()
      << " s  sent " << results.sent << "  answered " << results.answered << "  errors "
      << results.errors << "  waiting " << results.sent - results.answered - results.errors;
  return out.str();
}

std::string stepLine(const Step& step, std::span<const Target> targets) {
  std::ostringstream out;
  out << std::setw(12) << formatRate(step.rate) << "  worst p99 " << std::setw(7)
      << formatSlowdown(step.worstSlowdown) << "  "
      << (step.verdict == Verdict::kHeld ? "held" : faultOf(step, targets));
  return out.str();
}

std::string textReport(const Report& report) {
  const Options& options = report.options;
  const Results& results = report.results;
  const std::size_t count = report.targets.size();
  std::ostringstream out;
  out << report.targets.front().request.method() << ' ';
  if (count == 1) {
    out << report.targets.front().url;
  } else {
    out << count << " URLs of " << options.urls.front().site();
  }
  out << (options.http2 ? " over HTTP/2" : "") << " at " << formatRate(results.rate)
      << (options.pace.finalRate ? " to " + formatRate(*options.pace.finalRate) : "")
      << (options.pace.arrivals == Arrivals::kPoisson ? " (Poisson)" : "") << " for "
      << formatDuration(options.pace.duration);
  if (results.interrupted) out << ", interrupted after " << formatDuration(results.elapsed);

  writeTotals(out, report);
  if (count > 1 || results.hasBaseTimes()) writeUrls(out, report);
  if (report.sweep) {
    writeSweep(out, report);
  } else if (results.series.intervals().size() > 1) {
    writeSeries(out, results.series);
  }
  return out.str();
}

}  // namespace gort::load
