// The shared cases on gort, with its default options.
#include <gort/runtime.h>

#include "cases.h"

namespace {

struct Gort {
  using Group = gort::WaitGroup;
  using Chan = gort::Chan<int>;

  class Gate {
   public:
    void wait() const { (void)chan_.recv(); }
    void open() const { chan_.close(); }

   private:
    Chan chan_;
  };

  static void run(int procs, const std::function<void()>& f) { gort::run({.procs = procs}, f); }
  static void yield() { gort::yield(); }
};

struct GortWithSmallStacks : Gort {
  struct Group : gort::WaitGroup {
    void go(auto f) { WaitGroup::go({.stackSize = 16 << 10}, std::move(f)); }
  };
};

BENCHMARK(micro::parkedMemory<GortWithSmallStacks>)->Name("memory-small")->Iterations(1);

}  // namespace

int main(int argc, char** argv) { return micro::runCases<Gort>(argc, argv); }
