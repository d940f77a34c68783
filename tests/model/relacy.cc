// memory.h and explore(), on Relacy.
#include <memory>

#include "model/checker.h"
#include "model/memory.h"

namespace gort::model {
namespace {

// Spelled out before Relacy makes macros of the names.
constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
constexpr std::memory_order kAcquire = std::memory_order_acquire;
constexpr std::memory_order kRelease = std::memory_order_release;
constexpr std::memory_order kAcqRel = std::memory_order_acq_rel;

}  // namespace
}  // namespace gort::model

#include <relacy/relacy.hpp>

namespace gort::model {
namespace {

using RlWord = rl::atomic<std::uint64_t>;
using RlPlain = rl::var<std::uint64_t>;

// Far more steps than any model takes, unless it loops for ever.
constexpr unsigned kMaxSteps = 2000;

template <class T, std::size_t kSize>
T* in(std::byte (&storage)[kSize]) {
  static_assert(sizeof(T) <= kSize);
  return reinterpret_cast<T*>(storage);
}

rl::debug_info at(const Site& site) { return {site.function, site.file, site.line}; }

rl::memory_order as(std::memory_order order) {
  switch (order) {
    case kRelaxed:
      return rl::mo_relaxed;
    case kAcquire:
      return rl::mo_acquire;
    case kRelease:
      return rl::mo_release;
    case kAcqRel:
      return rl::mo_acq_rel;
    default:
      return rl::mo_seq_cst;
  }
}

constinit const Check* current = nullptr;

template <int kThreads>
class Suite : public rl::test_suite<Suite<kThreads>, kThreads> {
 public:
  void before() { model_ = current->make(storage_); }
  void thread(unsigned index) { model_->thread(static_cast<int>(index)); }
  void after() {
    model_->atEnd();
    std::destroy_at(model_);
  }

 private:
  // Not a member, which Relacy would clear for each execution.
  alignas(64) static inline std::byte storage_[kMaxModelSize];
  Model* model_ = nullptr;
};

// rl::simulate would compile a third scheduler too, for each number of threads.
template <int kThreads, template <rl::thread_id_t> class Scheduler>
void search(rl::scheduler_type_e type, Outcome& outcome) {
  rl::ostringstream report;  // `new` belongs to the simulation while it runs
  std::ostream silence(nullptr);
  rl::test_params params;
  params.search_type = type;
  params.context_bound = current->bounds.preemptions;
  params.iteration_count = current->bounds.samples;
  params.execution_depth_limit = kMaxSteps;
  params.output_stream = params.progress_stream = &silence;

  rl::ostringstream state;
  const auto run = rl::run_test<Suite<kThreads>, Scheduler<kThreads>>;
  const rl::test_result_e result = run(params, state, false);
  outcome.executions += params.stop_iteration;
  if (result == rl::test_result_success) return;

  // Once more, from the faulty execution, to record it.
  params.initial_state = state.str();
  params.collect_history = true;
  params.output_stream = &report;
  run(params, state, true);
  outcome.kind =
      result == rl::test_result_livelock ? Outcome::Kind::kTooLong : Outcome::Kind::kFault;
  outcome.history = std::string_view(report.str());
  outcome.history = outcome.history.substr(0, outcome.history.find("\nthread 0:"));  // repeats
  outcome.fault = outcome.history.substr(0, outcome.history.find('\n'));
}

template <int kThreads>
Outcome exploreWith() {
  Outcome outcome;
  search<kThreads, rl::context_bound_scheduler>(rl::sched_bound, outcome);
  if (outcome.kind == Outcome::Kind::kSound) {
    search<kThreads, rl::random_scheduler>(rl::sched_random, outcome);
  }
  return outcome;
}

}  // namespace

Outcome explore(const Check& check) {
  current = &check;
  if (check.bounds.threads == 2) return exploreWith<2>();
  if (check.bounds.threads == 3) return exploreWith<3>();
  throw std::invalid_argument("a model has two threads or three");
}

Word::Word(std::uint64_t value) { std::construct_at(in<RlWord>(storage_), value); }
Word::~Word() { std::destroy_at(in<RlWord>(storage_)); }

std::uint64_t Word::load(std::memory_order order, const Site& site) const {
  return in<RlWord>(storage_)->load(as(order), at(site));
}

void Word::store(std::uint64_t value, std::memory_order order, const Site& site) {
  in<RlWord>(storage_)->store(value, as(order), at(site));
}

std::uint64_t Word::update(Update kind, std::uint64_t operand, std::memory_order order,
                           const Site& site) {
  RlWord& word = *in<RlWord>(storage_);
  if (kind == Update::kAdd) return word.fetch_add(operand, as(order), at(site));
  if (kind == Update::kOr) return word.fetch_or(operand, as(order), at(site));
  return word.exchange(operand, as(order), at(site));
}

bool Word::compareExchange(std::uint64_t& expected, std::uint64_t value, std::memory_order success,
                           std::memory_order failure, const Site& site) {
  return in<RlWord>(storage_)->compare_exchange_strong(expected, value, as(success), at(site),
                                                       as(failure), at(site));
}

void Word::sleep(const Site& site) {
  in<RlWord>(storage_)->wait(rl::ctx(), false, false, at(site));
}
void Word::wakeOne(const Site& site) { in<RlWord>(storage_)->wake(rl::ctx(), 1, at(site)); }

PlainWord::PlainWord(std::uint64_t value) { std::construct_at(in<RlPlain>(storage_), value); }
PlainWord::~PlainWord() { std::destroy_at(in<RlPlain>(storage_)); }

std::uint64_t PlainWord::read(const Site& site) const {
  return (*in<RlPlain>(storage_))(at(site)).load();
}

void PlainWord::write(std::uint64_t value, const Site& site) {
  (*in<RlPlain>(storage_))(at(site)).store(value);
}

void sequentialFence(const Site& site) { rl::atomic_thread_fence(rl::mo_seq_cst, at(site)); }

Moment thisMoment() {
  const rl::thread_info_base& self = *rl::ctx().threadx_;
  return {self.index_, self.own_acq_rel_order_};
}

bool happensBeforeNow(Moment moment) {
  return rl::ctx().threadx_->acq_rel_order_[moment.thread] >= moment.time;
}

void step() { rl::ctx().sched(); }
void backOff(Site site) { rl::yield(1, at(site)); }

void require(bool condition, const char* fault, Site site) {
  if (!condition) rl::ctx().fail_test(fault, rl::test_result_user_assert_failed, at(site));
}

}  // namespace gort::model
