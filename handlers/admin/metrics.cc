// Prometheus's text format.
#include <string>

#include "probes.h"
#include "runtime_counters.h"

namespace gort::handlers {
namespace {

class Exposition {
 public:
  /// Starts a metric. Its name says its type, as Prometheus recommends.
  Exposition& family(const std::string& name, const char* help) {
    name_ = "gort_" + name;
    text_ += "# HELP " + name_ + ' ' + help + "\n# TYPE " + name_ +
             (name.ends_with("_total") ? " counter\n" : " gauge\n");
    return *this;
  }

  Exposition& sample(std::uint64_t value, const std::string& labels = {}) {
    text_ += name_ + labels + ' ' + std::to_string(value) + '\n';
    return *this;
  }

  const std::string& text() const noexcept { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void addRuntime(Exposition& out, const Stats& now) {
  out.family("procs", "Ps: how many goroutines may run at once.").sample(now.procs);
  out.family("threads", "Ms, spare ones included.").sample(now.threads);
  out.family("goroutines", "Goroutines alive.").sample(now.goroutines);
  out.family("preemptions_total", "Preemptions: a switch frees the thread, a hold keeps it.")
      .sample(now.switches, R"({how="switch"})")
      .sample(now.holds, R"({how="hold"})");
  for (const RuntimeCounter& counter : kRuntimeCounters) {
    out.family(std::string(counter.name) + "_total", counter.help).sample(now.*counter.field);
  }
}

void addServer(Exposition& out, const http::ServerStats& now) {
  out.family("http_open_connections", "Connections open.").sample(now.openConnections);
  out.family("http_connections_total", "Connections accepted.").sample(now.acceptedConnections);
  out.family("http_requests_total", "Requests answered, by class of status.");
  for (std::size_t digit = 2; digit < now.replies.size(); ++digit) {
    out.sample(now.replies[digit], "{code=\"" + std::to_string(digit) + "xx\"}");
  }
}

}  // namespace

http::Handler metricsHandler(const http::Server& observed) {
  return [&observed](const http::Request&, http::Response& response) {
    Exposition out;
    addRuntime(out, stats());
    addServer(out, observed.stats());
    response.header("Content-Type", "text/plain; version=0.0.4; charset=utf-8").send(out.text());
  };
}

}  // namespace gort::handlers
