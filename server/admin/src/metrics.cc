// Prometheus's text format.
#include "metrics.h"

#include <gort/internal/http_text.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>

#include "runtime_counters.h"

namespace gort::admin {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (c == '\n' || special.find(c) != std::string_view::npos) out += '\\';
    out += c == '\n' ? 'n' : c;
  }
  return out;
}

std::string labelPair(std::string_view name, std::string_view value) {
  return std::string(name) + "=\"" + escaped(value, "\\\"") + '"';
}

std::string labelsOf(const Metric& metric) {
  std::string pairs;
  for (const auto& [name, value] : metric.labels) {
    pairs += (pairs.empty() ? "" : ",") + labelPair(name, value);
  }
  return pairs;
}

std::string asText(double number) {
  if (!std::isfinite(number)) return std::isnan(number) ? "NaN" : number > 0 ? "+Inf" : "-Inf";
  if (number == std::trunc(number) && std::abs(number) < 0x1p53) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  char text[32];
  return {text, std::to_chars(std::begin(text), std::end(text), number).ptr};
}

std::string inSeconds(std::chrono::nanoseconds time) {
  return asText(std::chrono::duration<double>(time).count());
}

class Exposition {
 public:
  /// Starts a metric. Its name says its type: here, every time is a histogram.
  Exposition& family(const std::string& name, const char* help) {
    return begin("gort_" + name, help, name.ends_with("_seconds"));
  }

  /// They are sorted by name.
  void add(std::span<const Metric> own) {
    for (const Metric& metric : own) {
      if (metric.name != name_) {
        const auto explained = std::ranges::find_if(own, [&](const Metric& each) {
          return each.name == metric.name && !each.help.empty();
        });
        begin(metric.name, explained != own.end() ? escaped(explained->help, "\\") : "", false);
      }
      line("", labelsOf(metric), asText(valueOf(metric)));
    }
  }

  Exposition& sample(std::uint64_t value, const std::string& labels = {}) {
    line("", labels, std::to_string(value));
    return *this;
  }

  void sampleReal(double value) { line("", {}, asText(value)); }

  void sample(const Histogram& histogram, const std::string& labels = {}) {
    const std::string before = labels.empty() ? "" : labels + ',';
    std::uint64_t count = 0;
    for (int i = 0; i < Histogram::kBuckets; ++i) {
      const bool last = i + 1 == Histogram::kBuckets;
      count += histogram.counts[i];
      line("_bucket", before + labelPair("le", last ? "+Inf" : inSeconds(Histogram::bound(i))),
           std::to_string(count));
    }
    line("_sum", labels, inSeconds(histogram.sum));
    line("_count", labels, std::to_string(count));
  }

  const std::string& text() const noexcept { return text_; }

 private:
  Exposition& begin(const std::string& name, const std::string& help, bool histogram) {
    name_ = name;
    const char* type = histogram                  ? " histogram\n"
                       : name.ends_with("_total") ? " counter\n"
                                                  : " gauge\n";
    text_ += "# HELP " + name_ + ' ' + help + "\n# TYPE " + name_ + type;
    return *this;
  }

  void line(const char* suffix, const std::string& labels, const std::string& value) {
    text_ += name_ + suffix + (labels.empty() ? "" : '{' + labels + '}') + ' ' + value + '\n';
  }

  std::string name_;
  std::string text_;
};

void addRuntime(Exposition& out, const Snapshot& sched) {
  const Stats& now = sched.stats;
  out.family("procs", "Ps: how many goroutines may run at once.").sample(now.procs);
  out.family("threads", "Ms, spare ones included.").sample(now.threads);
  out.family("lock_threads", "Ms kept by goroutines that wait with a pthread lock, or for one.")
      .sample(now.lockOwners, labelPair("role", "owner"))
      .sample(now.lockWaiters, labelPair("role", "waiter"));
  out.family("goroutines", "Goroutines alive.").sample(now.goroutines);
  out.family("goroutines_by_state", "Goroutines alive, by what they are doing.")
      .sample(sched.states.running, labelPair("state", "running"))
      .sample(sched.states.runnable, labelPair("state", "runnable"))
      .sample(sched.states.blocked, labelPair("state", "blocked"))
      .sample(sched.states.waiting, labelPair("state", "waiting"));
  out.family("goroutines_runnable", "Goroutines that wait for a P, by level of CPU time had.");
  for (int level = 0; level < kLevels; ++level) {
    out.sample(sched.levels[level].waiting, labelPair("level", std::to_string(level)));
  }
  out.family("cpu_quota_cores", "The cgroup's CPU quota; 0 if none could be reached.")
      .sampleReal(sched.cpuQuota);
  out.family("preemptions_total", "Preemptions: a switch frees the thread, a hold keeps it.")
      .sample(now.switches, labelPair("how", "switch"))
      .sample(now.holds, labelPair("how", "hold"));
  for (const RuntimeCounter& counter : kRuntimeCounters) {
    out.family(std::string(counter.name) + "_total", counter.help).sample(now.*counter.field);
  }
  out.family("scheduling_delay_seconds", "From a goroutine's wake-up or start to its running.")
      .sample(now.schedulingDelay);
}

void addServer(Exposition& out, const http::Server& server) {
  const http::ServerStats now = server.stats();
  out.family("http_open_connections", "Connections open.").sample(now.openConnections);
  out.family("http_connections_total", "Connections accepted.").sample(now.acceptedConnections);
  out.family("http_body_memory_bytes", "Memory that requests have reserved.")
      .sample(now.bodyMemory);
  out.family("http_body_memory_limit_bytes", "The most that they may.").sample(now.maxBodyMemory);
  out.family("http_requests_total", "Requests answered, by class of status.");
  for (std::size_t digit = 1; digit < now.replies.size(); ++digit) {
    out.sample(now.replies[digit], labelPair("code", std::to_string(digit) + "xx"));
  }
  out.family("http_request_duration_seconds", "Time that requests took, by their route's pattern.");
  for (const http::RouteStats& route : server.routeStats()) {
    out.sample(route.time, labelPair("route", route.pattern.empty() ? "none" : route.pattern));
  }
}

Exposition builtIn(const http::Server& observed) {
  Exposition out;
  addRuntime(out, snapshot());
  addServer(out, observed);
  return out;
}

bool isName(std::string_view text) noexcept {
  constexpr http::detail::AlnumAnd kAllowed("_");
  return !text.empty() && !http::detail::isDigit(text[0]) && kAllowed.prefix(text) == text.size();
}

}  // namespace

std::string seriesName(const Metric& metric) {
  return metric.labels.empty() ? metric.name : metric.name + '{' + labelsOf(metric) + '}';
}

double valueOf(const Metric& metric) noexcept try { return metric.read(); } catch (...) {
  return std::nan("");
}

void checkMetrics(const http::Server& observed, std::vector<Metric>& own) {
  const std::string ours = builtIn(observed).text();
  std::set<std::string> seen;
  for (const Metric& metric : own) {
    const auto require = [&](bool holds, const char* fault) {
      if (holds) return;
      throw std::invalid_argument("admin::start: the metric \"" +
                                  http::detail::printable(seriesName(metric)) + "\" " + fault);
    };
    constexpr const char* kForm = "needs names of letters, digits and _, with no digit first";
    require(isName(metric.name), kForm);
    for (const auto& label : metric.labels) require(isName(label.first), kForm);
    require(metric.read != nullptr, "has no function to read it");
    require(ours.find("# TYPE " + metric.name + ' ') == std::string::npos, "is one of gort's own");
    require(seen.insert(seriesName(metric)).second, "is given twice");
  }
  std::ranges::stable_sort(own, {}, &Metric::name);
}

http::Handler metricsHandler(const http::Server& observed, std::span<const Metric> own) {
  return [&observed, own](const http::Request&, http::Response& response) {
    Exposition out = builtIn(observed);
    out.add(own);
    response.header("Content-Type", "text/plain; version=0.0.4; charset=utf-8").send(out.text());
  };
}

}  // namespace gort::admin
