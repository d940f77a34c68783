if(NOT GORT_BUILD_APPS)
  return()
endif()

gort_test(load_test LABEL loadtest LIBRARIES gort_load
  SOURCES protocol_test.cc statistics_test.cc options_test.cc)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# As plotting_python in deploy/setup.sh: the first Python may not see the distribution's modules.
set(python ${Python3_EXECUTABLE})
execute_process(COMMAND ${python} -c "import matplotlib" RESULT_VARIABLE lacks_it ERROR_QUIET)
if(lacks_it AND EXISTS /usr/bin/python3)
  set(python /usr/bin/python3)
endif()

set(suites gort_load peers reports scenarios wrk_scripts)
if(GORT_BUILD_MICRO)
  list(APPEND suites micro)
endif()
foreach(suite ${suites})
  add_test(NAME loadtest.${suite} COMMAND ${python} -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(loadtest.${suite} PROPERTIES LABELS loadtest TIMEOUT 300 COST 50 ENVIRONMENT
    "BIN_DIR=$<TARGET_FILE_DIR:gort-load>;PYTHONPATH=${PROJECT_SOURCE_DIR}/loadtest")
endforeach()
