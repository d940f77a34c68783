// A program of its own, since every thread of it pays for the array.
#include "support/runtime_test.h"

namespace gort::test {
namespace {

thread_local std::array<char, std::size_t{12} << 20> large;

TEST(ThreadLocals, MayBeLargerThanAThreadsStack) {
  runToEnd({.procs = 2}, [] {
    large.fill('x');
    EXPECT_EQ(large.back(), 'x');
  });
}

}  // namespace
}  // namespace gort::test
