#include "options.h"

#include <CLI/CLI.hpp>
#include <array>
#include <cerrno>
#include <fstream>
#include <map>
#include <stdexcept>
#include <system_error>

namespace gort::load {
namespace {

constexpr std::size_t kMaxBody = std::size_t{1} << 30;
constexpr double kMaxRequests = 1e9;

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

CLI::Option* addDuration(CLI::App& app, const std::string& name, Duration& into,
                         const std::string& help) {
  const std::map<std::string, double> units = {
      {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  const auto store = [&into](double seconds) { into = fromSeconds(seconds); };
  return app.add_option_function<double>(name, store, help)
      ->transform(CLI::AsNumberWithUnit(units).description(""))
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

/// Reads in blocks, so that a pipe works and an endless device meets the limit.
std::string readBody(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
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
  app.add_option("-r,--rate", pace.rate, "Requests a second (1000)")
      ->check(within(0.001, 1e6, "a number from 0.001 to 1000000"));
  addDuration(app, "-d,--duration", pace.duration, "How long to send, as in 500ms, 5s or 2m (10s)");
  addChoice(app, "--arrivals", pace.arrivals,
            {{"fixed", Arrivals::kFixed}, {"poisson", Arrivals::kPoisson}},
            "Even gaps, or random ones with the same mean (fixed)");
  app.add_option("--seed", pace.seed, "Seed of the random gaps (1)")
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

void addRequestFlags(CLI::App& app, RequestSpec& request) {
  app.add_option_function<std::string>(
         "URL", [&](const std::string& text) { request.url = parseUrl(text); },
         "As in http://127.0.0.1:8080/echo")
      ->required();
  app.add_option("-X,--method", request.method, "The method (GET, or POST with a body)");
  app.add_option("-H,--header", request.headers, "'Name: value'; may be repeated")
      ->allow_extra_args(false);
  auto* text = app.add_option_function<std::string>(
      "-b,--body", [&](const std::string& body) { request.body = body; }, "The body");
  auto* file = app.add_option_function<std::string>(
      "--body-file", [&](const std::string& path) { request.body = readBody(path); },
      "A file that holds the body");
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
  addChoice(app, "--echo", request.echo,
            {{"auto", EchoCheck::kAuto}, {"on", EchoCheck::kOn}, {"off", EchoCheck::kOff}},
            "Require the reply's body to equal the request's (auto: when a body goes to /echo)");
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
  addRequestFlags(app, options.request);
  app.add_flag("--json", options.json, "Print the report as JSON");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress");
  try {
    app.parse(static_cast<int>(argv.size()), argv.data());
  } catch (const CLI::Success& done) {
    app.exit(done, out);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }

  if (options.pace.duration <= Duration::zero()) {
    throw std::invalid_argument("--duration: must be more than 0");
  }
  if (options.pace.rate * toSeconds(options.pace.duration) > kMaxRequests) {
    throw std::invalid_argument("--rate and --duration: a run holds at most a billion requests");
  }
  if (app.count("--connections") > 0 && options.connections > options.maxConnections) {
    throw std::invalid_argument("--connections: must not exceed --max-connections (" +
                                std::to_string(options.maxConnections) + ")");
  }
  return options;
}

}  // namespace gort::load
