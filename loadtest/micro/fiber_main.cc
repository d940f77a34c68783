// The shared cases on Boost.Fiber: round robin on one thread, work stealing on more.
#include <sys/mman.h>

#include <boost/fiber/all.hpp>
#include <optional>
#include <thread>
#include <vector>

#include "cases.h"

namespace {

namespace fibers = boost::fibers;
using boost::context::stack_context;

/// Reuses stacks, as gort and Go do. Boost's default allocator would time malloc and the kernel,
/// and its pooled one is for one thread. There are no guards: a million would take too many
/// mappings.
class PooledStack {
 public:
  static stack_context allocate() {
    stack_context stack;
    stack.size = kSize;
    stack.sp = takeFree();
    if (stack.sp != nullptr) return stack;
    void* memory = ::mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    ::madvise(memory, kSize, MADV_NOHUGEPAGE);
    // Staggered like gort's, so that the tops of the stacks do not share cache sets.
    stack.sp = static_cast<char*>(memory) + kSize - made_++ % 8 * 256;
    return stack;
  }

  static void deallocate(stack_context& stack) {
    const auto held = lockIfShared();
    free_.push_back(stack.sp);
  }

 private:
  static constexpr std::size_t kSize = std::size_t{256} << 10;

  static std::unique_lock<fibers::detail::spinlock> lockIfShared() {
    if (micro::settings.procs == 1) return {};
    return std::unique_lock(lock_);
  }

  static void* takeFree() {
    const auto held = lockIfShared();
    if (free_.empty()) return nullptr;
    void* top = free_.back();
    free_.pop_back();
    return top;
  }

  static inline fibers::detail::spinlock lock_;
  static inline std::vector<void*> free_;
  static inline std::atomic<std::size_t> made_;
};

struct Fiber {
  class Group {
   public:
    template <class F>
    void go(F f) {
      members_.emplace_back(std::allocator_arg, PooledStack(), std::move(f));
    }
    void wait() {
      // The last first, so that the caller sleeps about once, as on a WaitGroup.
      for (; !members_.empty(); members_.pop_back()) members_.back().join();
    }

   private:
    std::vector<fibers::fiber> members_;
  };

  class Chan {
   public:
    void send(int value) { chan_.push(value); }
    std::optional<int> recv() {
      int value = 0;
      if (chan_.pop(value) != fibers::channel_op_status::success) return {};
      return value;
    }
    void close() { chan_.close(); }

   private:
    fibers::unbuffered_channel<int> chan_;
  };

  class Gate {
   public:
    void wait() { (void)chan_.recv(); }
    void open() { chan_.close(); }

   private:
    Chan chan_;
  };

  static void run(int procs, const std::function<void()>& f) {
    static std::once_flag once;
    if (procs > 1) std::call_once(once, startThieves, procs);
    f();
  }

  static void yield() { boost::this_fiber::yield(); }

 private:
  // The thieves last as long as the process: each keeps pointers to the others' schedulers.
  static void startThieves(int procs) {
    static std::atomic<int> ready = 0;
    const auto join = [procs] {
      fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(procs);
      for (++ready; ready < procs;) std::this_thread::yield();
    };
    for (int i = 1; i < procs; ++i) {
      std::thread([join] {
        join();
        Gate().wait();
      }).detach();
    }
    join();
  }
};

}  // namespace

int main(int argc, char** argv) {
  const int status = micro::runCases<Fiber>(argc, argv);
  std::cout.flush();
  std::_Exit(status);  // destructors would pull the schedulers from under the thieves
}
