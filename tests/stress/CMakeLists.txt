find_package(spdlog REQUIRED)

gort_test(stress_test LABEL stress OPTIMISED
  SOURCES bare_calls_test.cc contract_test.cc refusal_test.cc registers_test.cc
          spin_with_registers.S
  LIBRARIES gort::runtime_internal spdlog::spdlog)
