add_library(plain_library SHARED plain_library.cc)
target_compile_features(plain_library PRIVATE cxx_std_20)
target_compile_options(plain_library PRIVATE -O0 -fno-stack-clash-protection)

gort_test(runtime_test LABEL runtime
  SOURCES chan_test.cc checked_code.cc children_test.cc convoy_test.cc cpu_limit_test.cc
          levels_test.cc life_test.cc loan_test.cc local_test.cc mixed_test.cc preempt_test.cc
          stack_test.cc sync_test.cc schedule_test.cc syscall_test.cc sysmon_test.cc
          thread_locks_test.cc timer_test.cc trace_test.cc usage_test.cc waking_test.cc
  LIBRARIES gort::runtime_internal plain_library)
target_include_directories(runtime_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
gort_prologue_checks(SOURCES checked_code.cc)

# The kernel may give its signal to a thread that an earlier test has cut loose. That one sleeps for
# good outside libc, where TSan never calls a handler.
if(GORT_SANITIZE MATCHES thread)
  add_test(NAME runtime_test.stray_signal COMMAND runtime_test --gtest_filter=*.AStraySignal*)
  set_tests_properties(runtime_test.stray_signal PROPERTIES TIMEOUT 120 LABELS runtime)
endif()

# The sanitizers' own threads have no room for it.
if(NOT GORT_SANITIZE AND GORT_BUILD_APPS)
  gort_test(thread_local_test LABEL thread_local SOURCES thread_local_test.cc
            LIBRARIES gort::runtime_internal)
endif()
