// The C++ half of asyncPreempt: sizing the register save area, and faking the call.
#include <cpuid.h>
#include <gort/arch/cpu.h>

#include <algorithm>

extern "C" {
void gort_async_preempt();
[[gnu::used, gnu::visibility("hidden")]] std::uint64_t gort_xsave_mask;
[[gnu::used, gnu::visibility("hidden")]] std::uint64_t gort_xsave_size;
}

namespace gort::arch {
namespace {

constexpr std::size_t kRedZone = 128;

std::size_t measureSaveArea() noexcept {
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (!__get_cpuid(1, &a, &b, &c, &d) || (c & bit_OSXSAVE) == 0) return 0;
  asm volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  constexpr std::uint64_t kProtectionKeys = 1 << 9;  // they belong to the thread
  gort_xsave_mask = (std::uint64_t{d} << 32 | a) & ~kProtectionKeys;

  gort_xsave_size = 512 + 64;  // x87 and SSE, then the header
  for (unsigned part = 2; part < 63; ++part) {
    if ((gort_xsave_mask >> part & 1) == 0) continue;
    __cpuid_count(0xD, part, a, b, c, d);
    gort_xsave_size = std::max<std::uint64_t>(gort_xsave_size, b + a);
  }
  constexpr std::size_t kGeneralRegistersAndPadding = 256;
  return kRedZone + kGeneralRegistersAndPadding + gort_xsave_size;
}

}  // namespace

std::size_t prepareAsyncPreempt() noexcept {
  static const std::size_t kSize = measureSaveArea();
  return kSize;
}

void injectAsyncPreempt(ucontext_t& context) noexcept {
  auto& saved = context.uc_mcontext.gregs;
  saved[REG_RSP] -= kRedZone + sizeof(greg_t);
  *reinterpret_cast<greg_t*>(saved[REG_RSP]) = saved[REG_RIP];
  saved[REG_RIP] = reinterpret_cast<greg_t>(&gort_async_preempt);
}

}  // namespace gort::arch
