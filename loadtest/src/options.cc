#include "options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>
#include <system_error>

namespace gort::load {
namespace {

constexpr std::size_t kMaxBody = std::size_t{1} << 30;

/// Unlike CLI::Range it refuses NaN, and states the limits as a user would write them.
CLI::Validator within(double low, double high, const std::string& limits) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool good =
                CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
            return good ? "" : "must be " + limits;
          },
          ""};
}

CLI::Validator rateRange() {
  return within(kLowestRate, kHighestRate, "a number from 0.001 to 1000000");
}

/// Turns a time into a number of seconds.
CLI::Validator timeUnits() {
  const std::map<std::string, double> units = {
      {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  return CLI::AsNumberWithUnit(units).description("");
}

CLI::Option* addDuration(CLI::App& app, const std::string& name, auto& into,
                         const std::string& help) {
  const auto store = [&into](double seconds) { into = fromSeconds(seconds); };
  return app.add_option_function<double>(name, store, help)
      ->transform(timeUnits())
      ->check(within(0, 24 * 3600, "from 0 to 24h"))
      ->type_name("TIME");
}

template <class Enum>
void addChoice(CLI::App& app, const std::string& name, Enum& into,
               const std::map<std::string, Enum>& choices, const std::string& help) {
  const auto store = [&into, choices](const std::string& word) { into = choices.at(word); };
  app.add_option_function<std::string>(name, store, help)
      ->check(CLI::IsMember(choices))
      ->type_name("WORD");
}

/// Not CLI11's own lists, which drop empty items and would swallow the URLs.
std::vector<double> readList(const std::string& flag, const std::string& text,
                             const CLI::Validator& read, const std::string& wanted) {
  const auto isGood = [&](std::string& item) {
    try {
      return !item.empty() && read(item).empty();
    } catch (const CLI::ValidationError&) {  // an unknown unit, in words that name no flag
      return false;
    }
  };
  std::vector<double> values;
  for (std::size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
    to = text.find(',', from);
    const std::string item = CLI::detail::trim_copy(text.substr(from, to - from));
    std::string number = item;
    if (!isGood(number)) {
      throw CLI::ValidationError(flag, std::string("'").append(item).append("' is not ") + wanted);
    }
    CLI::detail::lexical_cast(number, values.emplace_back());
  }
  return values;
}

/// Puts back together a list that the shell cut at the spaces after its commas.
std::vector<std::string> rejoinLists(std::span<const char* const> argv) {
  std::vector<std::string> words;
  bool inList = false;
  for (const std::string_view word : argv.subspan(1)) {
    if (inList && words.back().ends_with(',')) {
      words.back() += word;
      continue;
    }
    const auto isListFlag = [](std::string_view flag) {
      return flag == "--weights" || flag == "--base-times";
    };
    inList =
        isListFlag(word.substr(0, word.find('='))) || (!words.empty() && isListFlag(words.back()));
    words.emplace_back(word);
  }
  return words;
}

/// Reads in blocks, so that a pipe works and an endless device meets the limit.
std::string readBody(const std::string& path) {
  std::ifstream named;
  if (path != "-") named.open(path, std::ios::binary);
  std::istream& file = path == "-" ? std::cin : named;
  std::string body;
  std::array<char, 65536> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    body.append(block.data(), file.gcount());
    if (body.size() > kMaxBody) throw std::invalid_argument("--body-file: it is over 1 GiB");
  }
  if (!file.eof()) {
    throw std::invalid_argument("--body-file: cannot read " + path + ": " +
                                std::generic_category().message(errno));
  }
  return body;
}

void addPaceFlags(CLI::App& app, Options& options) {
  Pace& pace = options.pace;
  app.add_option("-r,--rate", pace.rate, "Requests a second (1000)")->check(rateRange());
  addDuration(app, "-d,--duration", pace.duration, "How long to send, as in 500ms, 5s or 2m (10s)");
  app.add_option("--ramp-to", pace.finalRate, "Move evenly from --rate to this over the duration")
      ->check(rateRange())
      ->type_name("FLOAT");
  addDuration(app, "--interval", options.interval,
              "Of the time series (1s, or more in a long run)");
  addChoice(app, "--arrivals", pace.arrivals,
            {{"fixed", Arrivals::kFixed}, {"poisson", Arrivals::kPoisson}},
            "Even gaps, or random ones with the same mean (fixed)");
  app.add_option("--seed", pace.seed, "Seed of the random gaps and of the choice of URLs (1)")
      ->check(within(0, 0x1p63, "from 0 to 2^63"));
  addDuration(app, "--timeout", options.timeout, "How long to wait for the last replies (5s)");
  addDuration(app, "--delay", options.delay, "Wait between connecting and the first send (0)");
  addDuration(app, "--spin", options.spin,
              "Poll instead of sleeping for this long before each send (200us)");
  const CLI::Validator count = within(1, 1e6, "from 1 to 1000000");
  app.add_option("-c,--connections", options.connections, "Connections opened beforehand (16)")
      ->check(count);
  app.add_option("--max-connections", options.maxConnections,
                 "More open while all are busy, up to this many (10000)")
      ->check(count);
}

void addMixFlags(CLI::App& app, Options& options) {
  const auto addUrl = [&](const std::string& text) { options.urls.push_back(parseUrl(text)); };
  // The first stands apart because CLI11 would take a bare [::1] for a list.
  app.add_option_function<std::string>("URL", addUrl, "As in http://127.0.0.1:8080/echo")
      ->required();
  const auto addUrls = [=](const std::vector<std::string>& texts) {
    std::ranges::for_each(texts, addUrl);
  };
  app.add_option_function<std::vector<std::string>>(
      "MORE", addUrls, "More URLs of the same server, up to 64 in all");

  const auto weigh = [&](const std::string& text) {
    using Limits = std::numeric_limits<double>;
    options.weights =
        readList("--weights", text, within(Limits::min(), Limits::max(), ""), "a positive number");
  };
  app.add_option_function<std::string>("--weights", weigh,
                                       "Each URL's share of the requests (equal)")
      ->type_name("W1,W2,...");
  const auto time = [&](const std::string& text) {
    const CLI::Validator read = timeUnits() & within(1e-6, 24 * 3600, "");
    for (const double seconds : readList("--base-times", text, read, "a time from 1us to 24h")) {
      options.baseTimes.push_back(fromSeconds(seconds));
    }
  };
  app.add_option_function<std::string>(
         "--base-times", time,
         "Each URL's latency at a slowdown of 1 (measured, for a mix or a sweep)")
      ->type_name("T1,T2,...");
}

void addSweepFlags(CLI::App& app, Options& options) {
  const auto store = [&](double slowdown) { options.maxSlowdown = slowdown; };
  auto* sweep = app.add_option_function<double>(
                       "--max-slowdown", store,
                       "Find the highest rate at which no URL's p99 slowdown is over this")
                    ->check(within(1, 1e9, "a number from 1 to 1000000000"))
                    ->excludes("--ramp-to");
  app.add_option("--max-rate", options.maxRate, "The highest rate to try (1000000)")
      ->check(rateRange())
      ->needs(sweep);
}

void checkMix(const Options& options) {
  using std::to_string;
  const std::size_t count = options.urls.size();
  if (count > kMaxUrls) {
    throw std::invalid_argument("at most " + to_string(kMaxUrls) + " URLs, not " +
                                to_string(count));
  }
  for (const Url& url : options.urls) {
    if (sameServer(url, options.urls.front())) continue;
    throw std::invalid_argument("all URLs must have the same host and port, and scheme, but " +
                                url.site() + " is not " + options.urls.front().site());
  }
  const auto checkCount = [&](const std::string& flag, std::size_t given) {
    if (given == 0 || given == count) return;
    throw std::invalid_argument(flag + ": give one for each URL (" + to_string(count) + "), not " +
                                to_string(given));
  };
  checkCount("--weights", options.weights.size());
  checkCount("--base-times", options.baseTimes.size());
}

void addRequestFlags(CLI::App& app, RequestSpec& request) {
  app.add_option("-X,--method", request.method, "The method (GET, or POST with a body)");
  app.add_option("-H,--header", request.headers, "'Name: value'; may be repeated")
      ->allow_extra_args(false);
  auto* text = app.add_option_function<std::string>(
      "-b,--body", [&](const std::string& body) { request.body = body; }, "The body");
  auto* file = app.add_option_function<std::string>(
      "--body-file", [&](const std::string& path) { request.body = readBody(path); },
      "A file or a pipe that holds the body; - for the standard input");
  const auto generate = [&](std::size_t size) {
    request.body = generateBody(size);
    request.stamped = true;
  };
  app.add_option_function<std::size_t>("--body-size", generate,
                                       "A different body for each request, as in 64 or 16k")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(within(0, kMaxBody, "from 0 to 1 GiB"))
      ->type_name("SIZE")
      ->excludes(text, file);
  file->type_name("FILE")->excludes(text);
  app.add_flag("--chunked", request.chunked, "Send the body without a length");
  addChoice(app, "--echo", request.echo,
            {{"auto", EchoCheck::kAuto}, {"on", EchoCheck::kOn}, {"off", EchoCheck::kOff}},
            "Require the reply's body to equal the request's (auto: when a body goes to /echo)");
}

void addProtocolFlags(CLI::App& app, Options& options, TlsOptions& tls) {
  app.add_flag("--http2,--http2-prior-knowledge", options.http2,
               "HTTP/2: by ALPN for https://, and by prior knowledge for http://");
  app.add_option("--cacert", tls.caFile, "The authorities to believe (the system's)")
      ->type_name("FILE");
  app.add_flag("-k,--insecure", tls.insecure, "Take any certificate");
  auto* cert = app.add_option("--cert", tls.certFile, "A client certificate")->type_name("FILE");
  app.add_option("--key", tls.keyFile, "Its key (in the certificate's file)")
      ->type_name("FILE")
      ->needs(cert);
}

void addThresholdFlags(CLI::App& app, Thresholds& thresholds) {
  for (std::size_t i = 0; i < kPercentiles.size(); ++i) {
    addDuration(app, kPercentiles[i].flag, thresholds.latency[i],
                std::string("Exit with 3 if the ") + kPercentiles[i].name + " is over this");
  }
  const auto store = [&](std::string text) {
    Thresholds::Errors& limit = thresholds.errors.emplace(Thresholds::Errors{});
    limit.inPercent = text.ends_with('%');
    if (limit.inPercent) text.pop_back();
    const double most = limit.inPercent ? 100 : kMaxRequests;
    // 0.01 may be meant as a share, and as a count it would be 0.
    if (!CLI::detail::lexical_cast(CLI::detail::trim(text), limit.most) ||
        !within(0, most, "")(text).empty() ||
        (!limit.inPercent && limit.most != std::floor(limit.most))) {
      throw CLI::ValidationError("--max-errors",
                                 "must be a whole number, or a share from 0% to 100%");
    }
  };
  app.add_option_function<std::string>("--max-errors", store,
                                       "Or if more fail or go unanswered (all but one may)")
      ->type_name("N|N%");
}

/// A round time that gives 30 rows at most.
Duration usualInterval(Duration duration) {
  for (const int seconds : {1, 2, 5, 10, 30, 60, 120, 300, 600, 1800}) {
    if (duration <= 30 * std::chrono::seconds(seconds)) return std::chrono::seconds(seconds);
  }
  return std::chrono::hours(1);
}

void checkPace(const CLI::App& app, Options& options) {
  Pace& pace = options.pace;
  if (pace.duration <= Duration::zero())
    throw std::invalid_argument("--duration: must be more than 0");
  if (std::midpoint(pace.rate, pace.finalRate.value_or(pace.rate)) * toSeconds(pace.duration) >
      kMaxRequests) {
    throw std::invalid_argument("--rate and --duration: a run holds at most a billion requests");
  }
  if (app.count("--interval") == 0) options.interval = usualInterval(pace.duration);
  if (options.interval * kMaxIntervals < pace.duration) {
    throw std::invalid_argument("--interval: a run holds at most 1000 of them");
  }
  if (app.count("--connections") > 0 && options.connections > options.maxConnections) {
    throw std::invalid_argument("--connections: must not exceed --max-connections (" +
                                std::to_string(options.maxConnections) + ")");
  }
  if (app.count("--rate") > 0 && pace.rate > options.maxRate) {
    throw std::invalid_argument("--rate: must not exceed --max-rate");
  }
  pace.rate = std::min(pace.rate, options.maxRate);
}

}  // namespace

std::optional<Options> parseOptions(std::span<const char* const> argv, std::ostream& out) {
  Options options;
  CLI::App app(
      "Sends HTTP requests on a schedule that the server cannot slow down, and times\n"
      "each from the moment at which it was due.",
      "gort-load");
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "gort-load " GORT_VERSION);
  addPaceFlags(app, options);
  addMixFlags(app, options);
  addSweepFlags(app, options);
  addRequestFlags(app, options.request);
  TlsOptions tls;
  addProtocolFlags(app, options, tls);
  addThresholdFlags(app, options.thresholds);
  app.add_flag("--json", options.json, "Print the report as JSON");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress");
  try {
    std::vector<std::string> words = rejoinLists(argv);
    std::ranges::reverse(words);  // CLI11 takes them from the back
    app.parse(words);
  } catch (const CLI::Success& done) {
    app.exit(done, out);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }

  checkPace(app, options);
  checkMix(options);
  options.weights.resize(options.urls.size(), 1);
  const Url& url = options.request.url = options.urls.front();
  if (url.secure) options.tls = std::make_shared<Tls>(tls, url.host, options.http2);
  return options;
}

}  // namespace gort::load
