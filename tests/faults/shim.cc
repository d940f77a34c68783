// Preloaded into gort-echo, makes its calls fail or come up short. shim.py is the other half.
//
// The server makes most system calls without libc, so a seccomp filter turns them into SIGSYS, and
// the handler makes or fails them. Not chosen: ptrace, which containers often forbid.
#include <dlfcn.h>
#include <fcntl.h>
#include <gort/arch/syscall.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's and the linker's
extern "C" void* __libc_malloc(std::size_t);
extern "C" const char __start_unfiltered[], __stop_unfiltered[];
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

/// In the file $FAULT_RULES, which the test changes and reads while the server runs.
struct Rule {
  char call[24];
  std::int32_t error;                // 0 shortens the transfer
  std::atomic<std::uint32_t> oneIn;  // 0 is never
  std::atomic<std::uint64_t> seen;
  std::atomic<std::uint64_t> fired;
};

struct Call {
  std::string_view name;
  long number;
  int sizeArgument = -1;
  int onlyIfArgument = -1;  // has this value:
  std::uint32_t value = 0;
};

constexpr Call kCalls[] = {
    {"accept4", SYS_accept4},
    {"epoll_ctl", SYS_epoll_ctl},
    {"epoll_pwait", SYS_epoll_pwait},
    {"epoll_pwait2", SYS_epoll_pwait2},
    {"fdatasync", SYS_fdatasync},
    {"guard_install", SYS_madvise, -1, 2, 102},
    {"mmap", SYS_mmap},
    {"openat2", SYS_openat2},
    {"ppoll", SYS_ppoll},
    {"pread", SYS_pread64, 2},
    {"pwrite", SYS_pwrite64, 2},
    {"recvfrom", SYS_recvfrom, 2},
    {"sched_setattr", SYS_sched_setattr},
    {"sendfile", SYS_sendfile, 3},
    {"sendmsg", SYS_sendmsg},
    {"sendto", SYS_sendto, 2},
    {"write_stderr", SYS_write, 2, 0, STDERR_FILENO},
};

using Arguments = std::array<long, 6>;

constinit std::span<Rule> rules;

[[noreturn]] void die(const char* step) {
  std::perror(step);
  std::abort();
}

// A fixed period could fall into step with a loop in the server.
std::uint64_t scramble(std::uint64_t n) {
  n *= 0x9e3779b97f4a7c15;
  return ((n ^ n >> 32) * 0x9e3779b97f4a7c15) >> 32;
}

Rule* dueRule(std::string_view call) {
  for (Rule& rule : rules) {
    const std::uint32_t oneIn = rule.oneIn;
    if (oneIn == 0 || call != rule.call) continue;
    if (scramble(++rule.seen + (std::uint64_t{1} << 40) * (&rule - rules.data())) % oneIn == 0) {
      return &rule;
    }
  }
  return nullptr;
}

[[gnu::noinline, gnu::flatten, gnu::section("unfiltered")]] long perform(long number,
                                                                         const Arguments& a) {
  return gort::arch::syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

long performShort(const Call& call, Arguments a, Rule& rule) {
  if (call.number == SYS_sendmsg) {
    const iovec& first = *reinterpret_cast<const msghdr*>(a[1])->msg_iov;
    a = {a[0], reinterpret_cast<long>(first.iov_base), static_cast<long>(first.iov_len), a[2]};
    return performShort({"", SYS_sendto, 2}, a, rule);
  }
  long& size = a[call.sizeArgument];
  if (size < 2) return perform(call.number, a);
  // From one byte up, and as often tens as thousands.
  const std::uint64_t dice = scramble(rule.seen);
  size = 1 + static_cast<long>(dice / 16 % std::min(size - 1, 2L << dice % 16));
  const long result = perform(call.number, a);
  if (result == size) ++rule.fired;
  if (call.number == SYS_recvfrom) {
    // A short read means that the rest has yet to arrive. This tells epoll that it has.
    const int one = 1;
    perform(SYS_setsockopt,
            {a[0], SOL_SOCKET, SO_RCVLOWAT, reinterpret_cast<long>(&one), sizeof one});
  }
  return result;
}

void onTrap(int, siginfo_t* info, void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  Arguments a;
#if defined(__x86_64__)
  const greg_t* r = machine.gregs;
  a = {r[REG_RDI], r[REG_RSI], r[REG_RDX], r[REG_R10], r[REG_R8], r[REG_R9]};
  auto& result = machine.gregs[REG_RAX];
#else
  std::copy_n(machine.regs, a.size(), a.begin());
  auto& result = machine.regs[0];
#endif
  const Call& call = *std::ranges::find(kCalls, info->si_syscall, &Call::number);
  Rule* rule = dueRule(call.name);
  if (rule == nullptr) {
    result = perform(call.number, a);
  } else if (rule->error == 0) {
    result = performShort(call, a, *rule);
  } else {
    ++rule->fired;
    result = -rule->error;
  }
}

void installFilter() {
  const auto load = [](std::size_t offset) -> sock_filter {
    return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset));
  };
  const auto jump = [](std::uint16_t test, auto value, std::uint8_t yes, std::uint8_t no) {
    return sock_filter{static_cast<std::uint16_t>(BPF_JMP | test), yes, no,
                       static_cast<std::uint32_t>(value)};
  };
  constexpr sock_filter kAllow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
  constexpr sock_filter kTrap = BPF_STMT(BPF_RET, SECCOMP_RET_TRAP);

  // The low half of an address is enough to know perform() by.
  std::vector<sock_filter> filter{
      load(offsetof(seccomp_data, instruction_pointer)),
      jump(BPF_JGE, reinterpret_cast<std::uintptr_t>(__start_unfiltered), 0, 2),
      jump(BPF_JGT, reinterpret_cast<std::uintptr_t>(__stop_unfiltered), 1, 0), kAllow};
  for (const Call& call : kCalls) {
    if (std::ranges::none_of(rules, [&](const Rule& rule) { return call.name == rule.call; })) {
      continue;
    }
    const bool picky = call.onlyIfArgument >= 0;
    filter.push_back(load(offsetof(seccomp_data, nr)));
    filter.push_back(jump(BPF_JEQ, call.number, 0, picky ? 3 : 1));
    if (picky) {
      filter.push_back(load(offsetof(seccomp_data, args) + sizeof(long) * call.onlyIfArgument));
      filter.push_back(jump(BPF_JEQ, call.value, 0, 1));
    }
    filter.push_back(kTrap);
  }
  filter.push_back(kAllow);
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    die("seccomp");
  }
}

[[gnu::constructor]] void start() {
  const char* path = std::getenv("FAULT_RULES");
  const int file = ::open(path != nullptr ? path : "", O_RDWR);
  if (file < 0) die("FAULT_RULES");
  const off_t size = ::lseek(file, 0, SEEK_END);
  void* shared = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED) die("FAULT_RULES");
  ::close(file);
  rules = {static_cast<Rule*>(shared), size / sizeof(Rule)};

  struct sigaction action {};
  action.sa_sigaction = onTrap;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;  // a preemption may come in between, and make calls
  ::sigaction(SIGSYS, &action, nullptr);
  installFilter();
}

}  // namespace

extern "C" void* malloc(std::size_t size) noexcept {
  Rule* rule = dueRule("malloc");
  if (rule == nullptr) return __libc_malloc(size);
  ++rule->fired;
  errno = rule->error;
  return nullptr;
}

// clone cannot be trapped, since glibc calls it with every signal blocked.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*body)(void*), void* argument) noexcept {
  static const auto kReal =
      reinterpret_cast<decltype(&pthread_create)>(::dlsym(RTLD_NEXT, "pthread_create"));
  Rule* rule = dueRule("pthread_create");
  if (rule == nullptr) return kReal(thread, attributes, body, argument);
  ++rule->fired;
  return rule->error;
}
