find_package(spdlog REQUIRED)

gort_test(stress_test LABEL stress OPTIMISED
  SOURCES bare_calls_test.cc contract_test.cc refusal_test.cc
  LIBRARIES gort::runtime_internal spdlog::spdlog)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(stress_test PRIVATE registers_test.cc spin_with_registers.S)
endif()
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(stress_test PRIVATE GORT_EMULATED)
endif()
