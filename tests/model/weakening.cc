#include "model/weakening.h"

#include <array>

namespace gort::model {
namespace {

struct Current {
  const Weakening* weakening = nullptr;
  bool applied = false;
  std::array<unsigned, 16> lines{};  // of the candidates, as they were first reached; then zeros
};
constinit Current current;

// GCC adds a template's arguments to its name.
std::string_view bareName(std::string_view function) {
  return function.substr(0, function.find('<'));
}

}  // namespace

void weaken(const Weakening* weakening) { current = {weakening}; }

bool weakeningApplied() { return current.applied; }

bool isWeakened(Weakening::How how, Op op, const Site& site) {
  const Weakening* wanted = current.weakening;
  if (wanted == nullptr || wanted->how != how || wanted->op != op ||
      wanted->name != bareName(site.function)) {
    return false;
  }
  int nth = 0;
  while (current.lines.at(nth) != 0 && current.lines[nth] != site.line) ++nth;
  current.lines[nth] = site.line;
  current.applied |= nth == wanted->nth;
  return nth == wanted->nth;
}

bool does(std::string_view step) {
  const Weakening* wanted = current.weakening;
  const bool omitted =
      wanted != nullptr && wanted->how == Weakening::How::kOmit && wanted->name == step;
  current.applied |= omitted;
  return !omitted;
}

}  // namespace gort::model
