if(NOT GORT_BUILD_APPS)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(environment GORT_BIN=$<TARGET_FILE_DIR:gort-echo> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e)
function(gort_fault_suite suite label timeout)
  add_test(NAME faults.${suite} COMMAND Python3::Interpreter -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(faults.${suite} PROPERTIES ENVIRONMENT "${environment}" LABELS ${label}
                       TIMEOUT ${timeout} COST 50)
endfunction()

gort_fault_suite(soak soak 0)  # its length is the tester's, and each of its waits has a limit
add_custom_target(soak_test DEPENDS gort-echo)  # tests/run.sh builds LABEL_test
if(GORT_SANITIZE)
  # It is built for the soak alone, and optimising it would take longer than that runs.
  target_compile_options(gort_app PRIVATE -O0)
  return()  # a sanitizer cannot share malloc with the shim
endif()

add_library(fault_shim MODULE shim.cc)
gort_target(fault_shim)
gort_without_lto(fault_shim)
target_include_directories(fault_shim PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime/arch/${CMAKE_SYSTEM_PROCESSOR})
set_target_properties(fault_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

foreach(suite descriptors host memory resets slow_clients stopping syscalls)
  gort_fault_suite(${suite} faults 300)
endforeach()
