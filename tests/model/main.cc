// Usage: model_test [--history] [PREFIX]. Runs the checks whose names begin with PREFIX.
#include <iostream>
#include <span>

#include "model/checker.h"
#include "model/weakening.h"

namespace gort::model {
namespace {

std::ostream& operator<<(std::ostream& out, const Weakening& weakening) {
  if (weakening.how == Weakening::How::kOmit) return out << "without " << weakening.name;
  constexpr std::string_view kOps[] = {"load", "store", "read-modify-write", "fence"};
  return out << (weakening.how == Weakening::How::kSplit ? "split " : "relaxed ")
             << kOps[static_cast<int>(weakening.op)] << ' ' << weakening.nth << " of "
             << weakening.name;
}

bool isSound(const Check& check) {
  weaken(nullptr);
  const Outcome outcome = explore(check);
  const bool sound = outcome.kind == Outcome::Kind::kSound;
  std::cout << check.name << (sound ? ": no fault in " : ": FAILED after ") << outcome.executions
            << " executions\n"
            << outcome.history << std::flush;
  return sound;
}

bool isCaught(const Check& check, const Weakening& weakening, bool showHistory) {
  weaken(&weakening);
  const Outcome outcome = explore(check);
  std::cout << "  " << weakening << ": ";
  if (!weakeningApplied()) {
    std::cout << "FAILED, there is no such step" << std::endl;
  } else if (outcome.kind != Outcome::Kind::kFault) {
    std::cout << "FAILED, not caught" << std::endl;
  } else {
    std::cout << (showHistory ? outcome.history : outcome.fault) << std::endl;
    return true;
  }
  return false;
}

}  // namespace

std::vector<Check>& allChecks() {
  static std::vector<Check> checks;
  return checks;
}

}  // namespace gort::model

int main(int argc, char** argv) {
  using namespace gort::model;
  bool showHistory = false;
  std::string_view prefix;
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    if (argument == "--history") {
      showHistory = true;
    } else {
      prefix = argument;
    }
  }

  bool found = false;
  bool passed = true;
  for (const Check& check : allChecks()) {
    if (!check.name.starts_with(prefix)) continue;
    found = true;
    if (!isSound(check)) {
      passed = false;
      continue;
    }
    for (const Weakening& weakening : check.weakenings) {
      passed &= isCaught(check, weakening, showHistory);
    }
  }
  if (!found) std::cerr << "model_test: no check begins with " << prefix << '\n';
  return found && passed ? 0 : 1;
}
