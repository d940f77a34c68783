if(NOT DEFINED Boost_USE_STATIC_LIBS)
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

set(arch arch/${CMAKE_SYSTEM_PROCESSOR})
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${arch})
  message(FATAL_ERROR
    "gort runs on Linux on x86-64 and AArch64, not ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

add_library(gort_runtime STATIC
  src/base/check.cc src/base/futex.cc
  src/life/cgroup.cc src/life/cpu_limit.cc src/life/run.cc src/life/stats.cc src/life/steward.cc
  src/life/thread.cc
  src/life/dump.cc src/life/stuck.cc src/life/world.cc
  src/preempt/convoy.cc src/preempt/hold.cc src/preempt/preempt.cc src/preempt/prologue.cc
  src/preempt/safe_point.cc
  src/preempt/signal.cc
  src/sched/find_runnable.cc src/sched/g.cc src/sched/idle.cc src/sched/kernel_hints.cc
  src/policy/pacer.cc src/sched/pacing.cc src/sched/park.cc src/sched/queues.cc
  src/sched/service.cc src/sched/slice.cc src/sync/loan.cc
  src/sched/sched.cc src/sched/schedule.cc src/sched/section.cc src/sched/spawn.cc
  src/sched/lock_thread.cc src/sched/syscall.cc
  src/stack/overflow.cc src/stack/stack_pool.cc
  src/sync/channel.cc src/sync/cond.cc src/sync/rw_mutex.cc src/sync/select.cc
  src/sync/mutex.cc src/sync/semaphore.cc src/sync/wait_group.cc src/sync/waiter.cc
  src/sysmon/alarm.cc src/sysmon/crew.cc src/sysmon/lock_watch.cc src/sysmon/lost_watch.cc
  src/sysmon/probe.cc src/sysmon/sysmon.cc
  src/time/chan_timer.cc src/time/sleep.cc src/time/timers.cc
  src/trace/label.cc src/trace/observe.cc src/trace/recorder.cc src/trace/trace_json.cc
  src/trace/usage_meter.cc)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(gort_runtime PRIVATE ${arch}/async_preempt.cc ${arch}/async_preempt.S)
endif()
add_library(gort::runtime ALIAS gort_runtime)
gort_target(gort_runtime)
target_include_directories(gort_runtime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src internal ${arch})
target_link_libraries(gort_runtime PUBLIC Threads::Threads PRIVATE Boost::context backtrace)

# libbacktrace names the frames of a dump. It comes with GCC, whose headers Clang does not search.
list(TRANSFORM CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES APPEND /include OUTPUT_VARIABLE gcc_includes)
find_path(GORT_BACKTRACE_INCLUDE backtrace.h HINTS ${gcc_includes} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set_property(SOURCE src/life/dump.cc APPEND PROPERTY COMPILE_OPTIONS
             "-idirafter${GORT_BACKTRACE_INCLUDE}")
# After another file's "using namespace detail", its Timer would be ambiguous.
set_property(SOURCE src/time/chan_timer.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# Link-time optimisation hides the calls that prologue checks make, and glibc has an empty stand-in.
target_link_options(gort_runtime INTERFACE LINKER:--undefined=__cyg_profile_func_enter)

# What gort's own layers may use besides the public headers.
add_library(gort_runtime_internal INTERFACE)
add_library(gort::runtime_internal ALIAS gort_runtime_internal)
target_include_directories(gort_runtime_internal INTERFACE internal ${arch})
target_link_libraries(gort_runtime_internal INTERFACE gort_runtime Boost::headers)

include(${PROJECT_SOURCE_DIR}/deploy/cmake/prologue_checks.cmake)
