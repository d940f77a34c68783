set(arch arch/${CMAKE_SYSTEM_PROCESSOR})
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${arch})
  message(FATAL_ERROR
    "gort runs on Linux on x86-64 and AArch64, not ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

include(CheckCXXSourceCompiles)
check_cxx_source_compiles([[
  #include <features.h>
  static_assert(__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34, "");
  int main() {}]] GORT_HAS_GLIBC)
if(NOT GORT_HAS_GLIBC)
  message(FATAL_ERROR "gort needs glibc 2.34 or later, and this compiler's libc is older or another, such as musl.")
endif()

# The static library, where there is one, spares each switch a jump through the PLT.
if(NOT DEFINED Boost_USE_STATIC_LIBS)
  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost 1.74 QUIET CONFIG COMPONENTS context)
  unset(Boost_USE_STATIC_LIBS)
endif()
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

# The layers, lowest first: see docs/runtime.md.
add_library(gort_runtime STATIC
  src/os/cgroup.cc src/os/code.cc src/os/cpu_limit.cc src/os/futex.cc src/os/memory.cc
  src/os/procfs.cc src/os/signal.cc src/os/stderr.cc src/os/thread.cc src/os/timer_fd.cc
  src/policy/pacer.cc
  src/core/alarm.cc src/core/events.cc src/core/g.cc src/core/pacing.cc src/core/sched.cc
  src/core/stack_pool.cc src/core/timers.cc src/core/timesheet.cc
  src/sched/convoy.cc src/sched/find_runnable.cc src/sched/full_stack.cc src/sched/idle.cc
  src/sched/local.cc src/sched/lock_thread.cc
  src/sched/park.cc src/sched/pick.cc src/sched/queues.cc src/sched/schedule.cc
  src/sched/section.cc src/sched/service.cc src/sched/spawn.cc src/sched/steal.cc
  src/sched/step_aside.cc src/sched/syscall.cc src/sched/thread_locks.cc src/sched/timer.cc
  src/sched/turn.cc src/sched/world.cc
  src/preempt/prologue.cc src/preempt/pure.cc src/preempt/safe_point.cc src/preempt/signal.cc
  src/sysmon/lost_watch.cc src/sysmon/sysmon.cc src/sysmon/threads.cc
  src/sync/chan_timer.cc src/sync/channel.cc src/sync/cond.cc src/sync/loan.cc src/sync/mutex.cc
  src/sync/rw_mutex.cc src/sync/select.cc src/sync/semaphore.cc src/sync/sleep.cc
  src/sync/wait_group.cc src/sync/waiter.cc
  src/libc/children.cc src/libc/locks.cc src/libc/next.cc
  src/trace/dump.cc src/trace/label.cc src/trace/recent_runs.cc src/trace/stats.cc
  src/trace/trace.cc src/trace/trace_json.cc src/trace/usage_meter.cc
  src/run/housekeeper.cc src/run/m_thread.cc src/run/run.cc src/run/stuck.cc
  ${arch}/call_on_stack.S)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(gort_runtime PRIVATE ${arch}/async_preempt.cc ${arch}/async_preempt.S)
endif()
add_library(gort::runtime ALIAS gort_runtime)
gort_target(gort_runtime)
target_include_directories(gort_runtime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src internal arch ${arch})
target_link_libraries(gort_runtime PUBLIC Threads::Threads PRIVATE Boost::context)

# Without it, a large frame can step over the guard into another goroutine's stack.
target_compile_options(gort_runtime INTERFACE $<$<COMPILE_LANGUAGE:C,CXX>:-fstack-clash-protection>)

# libbacktrace names the frames of a dump. It comes with GCC, whose headers Clang does not search.
list(TRANSFORM CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES APPEND /include OUTPUT_VARIABLE gcc_includes)
find_path(GORT_BACKTRACE_INCLUDE backtrace.h HINTS ${gcc_includes} NO_CMAKE_FIND_ROOT_PATH)
if(GORT_BACKTRACE_INCLUDE)
  target_sources(gort_runtime PRIVATE src/os/symbols_libbacktrace.cc)
  set_property(SOURCE src/os/symbols_libbacktrace.cc APPEND PROPERTY COMPILE_OPTIONS
               "-idirafter${GORT_BACKTRACE_INCLUDE}")
  target_link_libraries(gort_runtime PRIVATE backtrace)
else()
  message(STATUS "No libbacktrace: goroutine dumps will lack files and lines")
  target_sources(gort_runtime PRIVATE src/os/symbols_dladdr.cc)
  target_link_options(gort_runtime INTERFACE LINKER:--export-dynamic)
endif()
# After another file's "using namespace detail", its Timer would be ambiguous.
set_property(SOURCE src/sync/chan_timer.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# Link-time optimisation hides the calls that prologue checks make, and glibc has an empty stand-in.
target_link_options(gort_runtime INTERFACE LINKER:--undefined=__cyg_profile_func_enter)
# Clang puts them into the standard library's inline functions too. Unless those are inlined here,
# the linker may pick such a copy for us, and a check would call itself.
target_compile_options(gort_runtime PRIVATE
  $<$<AND:$<CXX_COMPILER_ID:Clang>,$<OR:$<CONFIG:Debug>,$<CONFIG:>>>:-O1>)

# The compiler calls some of these by itself, which link-time optimisation would learn too late.
set_source_files_properties(src/libc/children.cc src/libc/locks.cc src/libc/next.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-lto)

# See src/libc/static_libc.cc. The .so is a linker script.
set(static_libc_dir ${CMAKE_CURRENT_BINARY_DIR}/static_libc)
add_library(gort_static_libc STATIC src/libc/static_libc.cc)
target_compile_features(gort_static_libc PRIVATE cxx_std_20)
target_include_directories(gort_static_libc PRIVATE src)
set_target_properties(gort_static_libc PROPERTIES
  CXX_EXTENSIONS OFF ARCHIVE_OUTPUT_DIRECTORY $<1:${static_libc_dir}> DEBUG_POSTFIX "")
file(CONFIGURE OUTPUT ${static_libc_dir}/libgort_static_libc.so CONTENT "INPUT(-lm)\n")
add_dependencies(gort_runtime gort_static_libc)
include(GNUInstallDirs)
target_link_options(gort_runtime INTERFACE LINKER:--undefined=gort_link_static_libc
  $<BUILD_INTERFACE:-L${static_libc_dir}>
  $<INSTALL_INTERFACE:-L$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/gort>)
target_link_libraries(gort_runtime INTERFACE -lgort_static_libc)

# What gort's own layers may use besides the public headers.
add_library(gort_runtime_internal INTERFACE)
add_library(gort::runtime_internal ALIAS gort_runtime_internal)
target_include_directories(gort_runtime_internal INTERFACE internal arch ${arch})
target_link_libraries(gort_runtime_internal INTERFACE gort_runtime Boost::headers)

include(${PROJECT_SOURCE_DIR}/deploy/cmake/prologue_checks.cmake)
