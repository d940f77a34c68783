#include "requests.h"

#include <gort/internal/argument.h>
#include <gort/internal/http_text.h>
#include <gort/internal/json_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <charconv>

#include "summary.h"
#include "wall_time.h"

namespace gort::admin {
namespace {

using http::detail::Argument;
using http::detail::Breakdown;
using http::detail::Nanos;
using http::detail::Phase;
using http::detail::RequestName;
using http::detail::SlowRequest;

/// What the query asks for. A request must match all of it.
class Search {
 public:
  explicit Search(const http::Request& request) {
    for (const auto& [name, value] : request.params()) add({name, http::detail::trimmed(value)});
  }

  bool wantsOne() const noexcept { return id_.has_value(); }
  bool matches(const RequestName& name) const {
    const std::string_view traceparent = name.traceparent.text();
    return (!id_ || *id_ - name.id < name.count) && (path_.empty() || hasPath(name)) &&
           (trace_.empty() || http::detail::equalsIgnoreCase(traceIdIn(traceparent), trace_));
  }

 private:
  // The rest of a traceparent changes from hop to hop.
  static std::string_view traceIdIn(std::string_view text) noexcept {
    return text.size() > 35 && text[2] == '-' ? text.substr(3, 32) : text;
  }

  void add(const Argument& given) {
    const auto isHex = [](std::string_view text, std::size_t size) {
      return text.size() == size && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
    };
    if (given.name == "id") {
      if (!isHex(given.text, 16)) given.reject("16 hexadecimal digits");
      std::from_chars(given.text.begin(), given.text.end(), id_.emplace(), 16);
    } else if (given.name == "path") {
      path_ = given.text.substr(0, given.text.find('?'));
      if (!path_.starts_with('/')) given.reject("a path or a route's pattern, with its slash");
    } else if (given.name == "traceparent") {
      trace_ = traceIdIn(given.text);
      if (!isHex(trace_, 32)) given.reject("that header's value, or the trace id in it");
    } else {
      Argument{"a parameter", given.name}.reject("id, path or traceparent");
    }
  }

  bool hasPath(const RequestName& name) const {
    const std::string_view raw = name.path.text();
    std::string decoded(raw);
    const auto size = http::detail::percentDecode(raw, http::detail::Plus::kStays, decoded.data());
    decoded.resize(size.value_or(0));
    const auto is = [&](std::string_view kept) {
      return name.path.full() && !kept.empty() ? path_.starts_with(kept) : path_ == kept;
    };
    return is(raw) || is(decoded) || path_ == name.route.name();
  }

  std::optional<http::detail::RequestId> id_;
  std::string path_;
  std::string trace_;
};

/// In whole microseconds, each rounded so that they still add up.
class Rounder {
 public:
  double operator()(Nanos part) noexcept {
    const Nanos before = sum_ / 1000;
    sum_ += part;
    return static_cast<double>(sum_ / 1000 - before) / 1000;  // NOLINT(bugprone-integer-division)
  }

 private:
  Nanos sum_ = 0;
};

double milliseconds(Nanos time) noexcept { return Rounder()(time); }

JsonText textOrNull(std::string_view text) { return text.empty() ? JsonText() : JsonText(text); }

JsonText accountJson(const Breakdown& time) {
  JsonText parts = JsonText::object();
  Rounder round;
  for (std::size_t i = 0; i < time.times.all.size(); ++i) {
    const double part = round(time.times.all[i]);
    if (part > 0) parts.add(http::detail::nameOf(static_cast<Phase>(i)), part);
  }
  return parts;
}

JsonText insteadJson(const Breakdown& time) {
  JsonText all = JsonText::array();
  for (const auto& [route, goroutines, part] : time.instead.all()) {
    all.add(JsonText::object(
        {{"route", route.name()}, {"goroutines", goroutines}, {"ms", milliseconds(part)}}));
  }
  return all;
}

JsonText spansJson(const Breakdown& time) {
  JsonText all = JsonText::array();
  for (const auto& span : time.spans.all()) {
    const Nanos end = &span != &time.spans.all().back() ? (&span)[1].from : time.to;
    all.add(JsonText::object({{"part", http::detail::nameOf(span.phase)},
                              {"at_ms", milliseconds(span.from - time.from)},
                              {"ms", milliseconds(end - span.from)},
                              {"merged", span.merged}}));
  }
  return all;
}

JsonText aroundJson(const SlowRequest& request) {
  JsonText all = JsonText::array();
  for (const http::detail::Runs& runs : request.around.all()) {
    all.add(
        JsonText::object({{"proc", runs.proc},
                          {"route", runs.label.name()},
                          {"goroutine", runs.count == 1 ? JsonText(runs.goroutine) : JsonText()},
                          {"runs", runs.count},
                          {"at_ms", milliseconds(runs.from - request.time.from)},
                          {"ms", milliseconds(runs.to - runs.from)},
                          {"busy_ms", milliseconds(runs.busy)}}));
  }
  return all;
}

JsonText requestJson(const SlowRequest& request, bool detailed) {
  const RequestName& name = request.name;
  const Breakdown& time = request.time;
  const auto age = Clock::now().time_since_epoch() - std::chrono::nanoseconds(time.from);
  const auto began = formatWallTime(std::chrono::system_clock::now() - age);
  const auto id = http::detail::idText(name.id);
  JsonText json = JsonText::object({{"id", std::string_view(id.data(), id.size())},
                                    {"requests", name.count},
                                    {"time", std::string_view(began.data(), began.size())},
                                    {"monotonic_us", time.from / 1000},
                                    {"method", name.method.text()},
                                    {"path", textOrNull(name.path.text())},
                                    {"route", name.route.name()},
                                    {"version", name.version},
                                    {"status", name.status},
                                    {"cut", name.cut},
                                    {"traceparent", textOrNull(name.traceparent.text())},
                                    {"goroutine", request.goroutine},
                                    {"summary", summarise(time)},
                                    {"total_ms", milliseconds(time.total())},
                                    {"account_ms", accountJson(time)},
                                    {"ran_instead", insteadJson(time)}});
  if (detailed) {
    json.add("spans", spansJson(time));
    json.add("around", aroundJson(request));
  }
  return json;
}

}  // namespace

http::Handler requestsHandler(const http::detail::Observed& observed) {
  return [observed](const http::Request& request, http::Response& response) {
    const Search search(request);
    const std::vector<SlowRequest> kept = observed.slowRequests();
    std::vector<const SlowRequest*> found;
    for (const SlowRequest& each : kept) {
      if (search.matches(each.name)) found.push_back(&each);
    }
    if (found.empty() && search.wantsOne()) {
      throw http::Error(404,
                        "no such request is kept: it has not ended, it took under 1 ms, or slower "
                        "ones of its route have taken its place");
    }
    std::ranges::sort(found, std::greater(), [](const auto* each) { return each->time.total(); });
    JsonText all = JsonText::array();
    for (const SlowRequest* each : found) all.add(requestJson(*each, search.wantsOne()));
    response.header("Content-Type", "application/json")
        .send(JsonText::object({{"requests", std::move(all)}}).line());
  };
}

}  // namespace gort::admin
