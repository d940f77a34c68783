#include "runtime/checked_code.h"

namespace gort::test {
namespace {

[[gnu::noinline]] bool isSet(const std::atomic<bool>& flag) { return flag.load(); }

}  // namespace

void callCheckedFunctions(const std::atomic<bool>& stop) {
  while (!isSet(stop)) {
  }
}

}  // namespace gort::test
