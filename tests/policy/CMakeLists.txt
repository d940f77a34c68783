gort_test(policy_test LABEL policy OPTIMISED
  SOURCES rule_test.cc simulation_test.cc simulator.cc
  LIBRARIES gort::runtime_internal)
gort_without_lto(policy_test)
target_include_directories(policy_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
