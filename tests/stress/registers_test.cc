// A switch in the middle of any code changes no register.
#include <alloca.h>
#include <cpuid.h>

#include <cstring>
#include <random>

#include "support/runtime_test.h"

namespace gort::test {

struct alignas(64) Machine {
  std::array<std::uint64_t, 15> registers;
  std::uint64_t flags;
  std::array<std::uint64_t, 16> redZone;
  std::array<unsigned char, 4096> xsave;
};

extern "C" {
void spinWithRegisters(const Machine* in, Machine* out, std::uint32_t xsaveMask, bool spareFlags);
[[gnu::visibility("hidden")]] extern std::atomic<std::uint64_t> spinStop;
}

namespace {

GORT_AT_EVERY_P_COUNT(Registers);

constexpr std::uint64_t kFlags = 0xCD5;  // carry, parity, adjust, zero, sign, direction, overflow
constexpr int kRcx = 2;

// x87, SSE, AVX and the three parts of AVX-512, as far as this CPU has them.
std::uint32_t xsaveMask() {
  std::uint32_t low = 0, high = 0;
  asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low & 0xE7;
}

/// The offset and size of each run of register contents in an XSAVE area.
std::vector<std::pair<unsigned, unsigned>> vectorParts() {
  std::vector<std::pair<unsigned, unsigned>> parts{{160, 256}};
  for (unsigned x87 = 0; x87 < 8; ++x87) parts.emplace_back(32 + 16 * x87, 10);
  for (const unsigned part : {2, 5, 6, 7}) {
    unsigned size = 0, offset = 0, c = 0, d = 0;
    __cpuid_count(0xD, part, size, offset, c, d);
    if ((xsaveMask() >> part & 1) != 0) parts.emplace_back(offset, size);
  }
  return parts;
}

Machine randomMachine(int seed) {
  std::mt19937_64 random(seed);
  Machine machine{.flags = random() & kFlags};
  std::ranges::generate(machine.registers, std::ref(random));
  std::ranges::generate(machine.redZone, std::ref(random));
  for (const auto& [offset, size] : vectorParts()) {
    std::generate_n(&machine.xsave[offset], size,
                    [&] { return static_cast<unsigned char>(random()); });
  }
  const auto put = [&](int offset, auto value) {
    std::memcpy(&machine.xsave[offset], &value, sizeof value);
  };
  put(0, static_cast<std::uint16_t>(0x37F | (random() & 0xC00)));  // x87 rounding
  put(4, std::uint8_t{0xFF});                                      // all eight x87 registers in use
  put(24, static_cast<std::uint32_t>(0x1F80 | (random() & 0x603F)));  // SSE rounding and flags
  put(512, std::uint64_t{xsaveMask()});
  return machine;
}

void expectSame(const Machine& in, Machine out, bool spareFlags) {
  if (spareFlags) {
    EXPECT_EQ(out.flags & kFlags, in.flags);
    out.registers[kRcx] = in.registers[kRcx];
  }
  EXPECT_EQ(out.registers, in.registers);
  EXPECT_EQ(out.redZone, in.redZone);
  auto parts = vectorParts();
  parts.insert(parts.end(), {{0, 5}, {24, 4}});
  for (const auto& [offset, size] : parts) {
    EXPECT_EQ(std::memcmp(&out.xsave[offset], &in.xsave[offset], size), 0) << "at " << offset;
  }
}

/// Runs `body` in a pure region with about `room` bytes of stack left, of 64 KiB.
[[gnu::noinline]] void withRoom(std::size_t room, const std::function<void()>& body) {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const std::uintptr_t low = (here | 4095) + 1 - (64 << 10);  // we are in the stack's top page
  asm volatile("" : : "r"(alloca(here - low - room)) : "memory");
  pure(body);
}

/// Each goroutine has registers of its own, and `room(who)` bytes of stack.
Stats spinAll(Options options, int count, const std::function<std::size_t(int)>& room) {
  options.timeSlice = options.firstSlice = 20us;
  options.stackSize = 64 << 10;
  std::vector<Machine> in, out(count);
  for (int who = 0; who < count; ++who) {
    in.push_back(randomMachine(testing::UnitTest::GetInstance()->random_seed() * 100 + who));
  }
  spinStop = 0;
  const Stats stats = runToEnd(options, [&, mask = xsaveMask()] {
    for (int who = 0; who < count; ++who) {
      go([&, who, mask] {
        withRoom(room(who), [&] { spinWithRegisters(&in[who], &out[who], mask, who % 2 == 0); });
      });
    }
    await([] { return gort::stats().switches + gort::stats().holds > 2000; });
    spinStop = 1;
  });
  for (int who = 0; who < count; ++who) expectSame(in[who], out[who], who % 2 == 0);
  return stats;
}

TEST_P(Registers, SurviveSwitches) {
  if (detail::kSanitized) GTEST_SKIP() << "sanitizer builds never switch";
  const Stats stats = spinAll(options, 16, [](int) { return 32 << 10; });
  EXPECT_GT(stats.switches, 1000U);
}

TEST(StackEnd, WithTooLittleRoomToSwitchAGoroutineIsHeld) {
  if (detail::kSanitized) GTEST_SKIP() << "sanitizer builds never switch";
  const Stats stats = spinAll({.procs = 1}, 60, [](int who) { return 1024 + who * 128; });
  EXPECT_GT(stats.switches, 100U);
  EXPECT_GT(stats.holds, 100U);
}

}  // namespace
}  // namespace gort::test
