#include "summary.h"

#include <algorithm>
#include <charconv>

namespace gort::admin {
namespace {

using http::detail::Breakdown;
using http::detail::Nanos;
using http::detail::Phase;

std::string inWords(Nanos time) {
  const bool seconds = time >= 999'500'000;
  const double number = static_cast<double>(time) / (seconds ? 1e9 : 1e6);
  char text[32];
  char* end =
      std::to_chars(text, std::end(text), number, std::chars_format::fixed, number < 9.95 ? 1 : 0)
          .ptr;
  return std::string(text, end) + (seconds ? " s" : " ms");
}

std::string rivalsInWords(const Breakdown::Instead& rivals) {
  const std::string name(rivals.route.name());
  const auto count = [&](const char* noun) {
    return std::to_string(rivals.goroutines) + ' ' + noun + (rivals.goroutines == 1 ? "" : "s");
  };
  if (name.starts_with('/')) return count("request") + " to " + name;
  return count("goroutine") + (name.empty() ? " without a route" : " labelled " + name);
}

std::string waitInWords(const Breakdown& time) {
  const Nanos wait = time.waitForP();
  const bool unaccepted = time.times[Phase::kAccept] > wait / 2;
  std::string text = "waited " + inWords(wait) + (unaccepted ? " to be accepted" : "");
  Nanos explained = 0;
  for (const Breakdown::Instead& rivals : time.instead.all()) explained += rivals.time;
  if (explained < wait / 3) {
    return text +
           (unaccepted ? " while the Ps were mostly idle" : " for the kernel to run a thread");
  }
  for (const Breakdown::Instead& rivals : time.instead.all()) {
    const bool first = &rivals == time.instead.all().data();
    if (!first && rivals.time < explained / 4) break;
    text += (!first ? " and " : unaccepted ? ", behind " : " behind ") + rivalsInWords(rivals);
  }
  return text;
}

std::string clause(const Breakdown& time, Phase phase) {
  const std::string length = inWords(time.times[phase]);
  const auto waited = [&](const char* what) { return "waited " + length + ' ' + what; };
  switch (phase) {
    using enum Phase;
    case kAccept:
    case kPoll:
    case kQueued:
    case kPreempted:
      return waitInWords(time);
    case kThrottled:
      return "was held back for " + length + " by the cgroup's CPU quota";
    case kPipeline:
      return waited("behind an earlier request of its connection");
    case kRunning:
      return "computed for " + length;
    case kOffCpu:
      return "lost " + length + " while its thread was off the CPU";
    case kBlocked:
      return "was blocked in a system call for " + length;
    case kThreadLock:
      return waited("for a pthread lock");
    case kMutex:
      return waited("for a gort::Mutex or RwMutex");
    case kRequest:
      return waited("for the client to send the rest");
    case kReply:
      return waited("for the client to take the reply");
    case kSleep:
      return "slept for " + length;
    case kSocketRead:
      return waited("to read from another socket");
    case kSocketWrite:
      return waited("to write to another socket");
    case kCond:
      return waited("on a Cond");
    case kSemaphore:
      return waited("on a Semaphore");
    case kWaitGroup:
      return waited("for other goroutines to end");
    case kChanSend:
      return waited("to send on a channel");
    case kChanRecv:
      return waited("to receive from a channel");
    case kSelect:
      break;
  }
  return waited("in a select");
}

}  // namespace

std::string summarise(const Breakdown& time) {
  http::detail::PhaseTimes parts = time.times;
  parts[Phase::kAccept] = time.waitForP();  // the four are one to a reader
  parts[Phase::kPoll] = parts[Phase::kQueued] = parts[Phase::kPreempted] = 0;
  std::string text;
  for (int clauses = 0; clauses < 2; ++clauses) {
    Nanos& largest = *std::ranges::max_element(parts.all);
    if (clauses > 0 && largest < time.total() / 5) break;
    text +=
        (clauses > 0 ? ", and " : "") + clause(time, static_cast<Phase>(&largest - &parts.all[0]));
    largest = 0;
  }
  text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text + '.';
}

}  // namespace gort::admin
