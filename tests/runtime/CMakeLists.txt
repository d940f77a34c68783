gort_test(runtime_test LABEL runtime
  SOURCES chan_test.cc checked_code.cc convoy_test.cc cpu_limit_test.cc levels_test.cc life_test.cc
          loan_test.cc mixed_test.cc preempt_test.cc stack_test.cc sync_test.cc schedule_test.cc syscall_test.cc
          sysmon_test.cc timer_test.cc trace_test.cc usage_test.cc
  LIBRARIES gort::runtime_internal)
target_include_directories(runtime_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
gort_prologue_checks(SOURCES checked_code.cc)
